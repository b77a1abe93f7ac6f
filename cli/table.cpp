#include "cli/table.h"

#include <algorithm>

#include "common/text.h"

namespace tercet {
namespace {

std::size_t characters_in(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void Table::add(const std::vector<std::string>& row) {
    std::size_t column = 0;
    for (std::size_t index = 0; index < row.size(); ++index) {
        if (index == left_out_) continue;
        const std::string cell = printable(row[index]);
        if (column == widths_.size()) widths_.push_back(0);
        widths_[column] = std::max(widths_[column], characters_in(cell));
        (cells_ += cell) += '\t';
        ++column;
    }
    cells_ += '\n';
}

void Table::for_each_line(const std::function<void(std::string_view)>& visit) const {
    constexpr std::size_t gap = 2;
    std::string line;
    std::size_t column = 0;
    for (std::string_view rest = cells_; !rest.empty();) {
        const std::string_view cell = rest.substr(0, rest.front() == '\n' ? 0 : rest.find('\t'));
        if (rest.front() == '\n') {
            visit(std::string_view{line}.substr(0, line.find_last_not_of(' ') + 1));
            line.clear();
            column = 0;
        } else {
            line.append(cell).append(widths_[column++] + gap - characters_in(cell), ' ');
        }
        rest.remove_prefix(cell.size() + 1);
    }
}

std::vector<std::string> Table::lines() const {
    std::vector<std::string> lines;
    for_each_line([&](std::string_view line) { lines.emplace_back(line); });
    return lines;
}

void Table::print() const {
    for_each_line([](std::string_view line) { fmt::print("{}\n", line); });
}

}  // namespace tercet
