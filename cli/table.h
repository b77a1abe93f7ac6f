// Text in aligned columns.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tercet {

class Table {
public:
    /// Of the rows that are added from now on.
    void leave_out(std::size_t column) { left_out_ = column; }
    /// The cells may hold any bytes: none reaches the terminal as a control character.
    void add(const std::vector<std::string>& row);
    std::vector<std::string> lines() const;
    void print() const;

private:
    void for_each_line(const std::function<void(std::string_view)>& visit) const;

    std::optional<std::size_t> left_out_;
    /// A tab ends each cell and a newline each row. One string, as there may be millions.
    std::string cells_;
    std::vector<std::size_t> widths_;
};

}  // namespace tercet
