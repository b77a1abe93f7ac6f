#include "cli/info/answer_table.h"

#include <algorithm>

#include "cli/command.h"
#include "cli/job_text.h"
#include "cli/table.h"
#include "common/text.h"
#include "info_system/formats.h"

namespace tercet::info {
namespace {

std::string cell_of(const Value& value, std::optional<FieldType> type = {}) {
    constexpr double latest_time = 1e11;
    if (value.empty()) return "-";
    if (value.is_string()) return value.get<std::string>();
    if (type == FieldType::time && value >= 0 && value < latest_time) {
        return clock_time(TimePoint{
            std::chrono::floor<Duration>(std::chrono::duration<double>{value.get<double>()})});
    }
    if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
    if (!value.is_array() || value.front().is_structured()) return to_json(value);
    Words items;
    for (const Value& item : value) items.push_back(cell_of(item));
    return join(items, ",");
}

}  // namespace

void print_table(const Query& query) {
    Words heading = query.fields();
    std::vector<std::optional<FieldType>> types;
    for (std::string& field : heading) {
        types.push_back(Path{query.schema(), field}.type());
        std::ranges::transform(field, field.begin(), ::toupper);
    }
    Table table;
    table.add(heading);
    const Conclusion conclusion = query.run([&](const Row& row) {
        Words cells;
        for (const Value& value : row) cells.push_back(cell_of(value, types.at(cells.size())));
        table.add(cells);
    });
    table.print();
    for (const auto& [role, name, reason] : conclusion.silent)
        warn(fmt::format("{}: {}", role == "site" ? "Site " + name : "The broker", reason));
}

}  // namespace tercet::info
