#include "common/text.h"

#include <cctype>

#include "cli/report/formats.h"
#include "cli/report/wording.h"
#include "cli/table.h"

namespace tercet::reporting {
namespace {

std::string paragraph_of(const Table& table) {
    return "\n" + join(table.lines(), "\n") + "\n";
}

std::string paragraph_of(Sheet sheet) {
    for (std::string& cell : sheet.heading) {
        for (char& letter : cell) letter = static_cast<char>(std::toupper(letter));
    }
    Table table;
    table.add(sheet.heading);
    for (const Row& row : sheet.rows) table.add(row.cells);
    return paragraph_of(table);
}

}  // namespace

std::string as_text(const History& history, const Analysis& analysis, std::size_t top) {
    constexpr std::array labels{"Live", "As logged", "Simulated"};
    std::string text = fmt::format("{}: {}.\n", labels.at(static_cast<std::size_t>(history.origin)),
                                   printable(subject_of(history)));
    for (const std::string& sentence : preamble_of(history, analysis))
        text += printable(sentence) + "\n";
    if (analysis.all.jobs == 0) return text;

    Table summary;
    for (const Cells& cells : summary_of(analysis)) summary.add(cells);
    text += paragraph_of(summary);
    if (Sheet sites = sheet_of_sites(history, analysis); !sites.rows.empty())
        text += paragraph_of(std::move(sites));
    text += fmt::format("{}{}\n", paragraph_of(sheet_of_sizes(analysis)), size_legend);
    text += paragraph_of(sheet_of_waste(history, analysis)) + coverage_of(analysis) + "\n";
    for (Sheet& sheet : sheets_of_rankings(analysis, top)) text += paragraph_of(std::move(sheet));
    return text;
}

}  // namespace tercet::reporting
