#include "common/dependency.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

using Kind = Condition::Kind;

constexpr std::size_t max_text_bytes = 128 << 10;
constexpr std::array<std::string_view, 5> kind_names{"after", "afterok", "afternotok", "afterany",
                                                     "singleton"};
constexpr const char* usual_form =
    "Write singleton, or TYPE:JOB with after, afterok, afternotok or afterany, as in afterok:12.";

bool looks_like_id(std::string_view word) {
    return !word.empty() && word.front() != '_' &&
           word.find_first_not_of("0123456789_+") == std::string_view::npos;
}

Kind parse_kind(std::string_view word) {
    const std::string name = lower_case(word);
    const auto* found = std::ranges::find(kind_names, name);
    if (found != kind_names.end()) return static_cast<Kind>(found - kind_names.begin());
    if (name == "aftercorr") {
        throw InputError{"Tercet does not have aftercorr.",
                         "Wait for the whole array with afterok:ID, or for one task with "
                         "afterok:ID_INDEX."};
    }
    const std::vector<std::string> known{kind_names.begin(), kind_names.end()};
    throw InputError{in_quotes(word) + " is not a type of dependency.",
                     suggestion(name, known, usual_form)};
}

Condition parse_condition(Kind kind, std::string_view word) {
    if (!looks_like_id(word)) return {.kind = kind, .name = std::string{word}};
    if (word.find('+') != std::string_view::npos) {
        throw InputError{fmt::format("Tercet has no delay such as that in {}.", in_quotes(word)),
                         "Leave out the +MINUTES. To wait for a time of day, use --begin."};
    }
    return {kind, parse_job_name(word)};
}

void parse_item(std::string_view item, std::vector<Condition>& conditions) {
    std::vector<std::string_view> words = split(item, ':');
    std::ranges::transform(words, words.begin(), trim);
    const bool is_bare = looks_like_id(words.front());
    const Kind kind = is_bare ? Kind::afterany : parse_kind(words.front());
    if (kind == Kind::singleton) {
        if (words.size() > 1)
            throw InputError{"singleton takes no job.", "It goes by the job's own name: see -J."};
        conditions.push_back({kind});
        return;
    }
    const std::span jobs = std::span{words}.subspan(is_bare ? 0 : 1);
    if (jobs.empty() || std::ranges::any_of(jobs, &std::string_view::empty))
        throw InputError{in_quotes(item) + " lacks a job's id or name.", usual_form};
    for (const std::string_view job : jobs) conditions.push_back(parse_condition(kind, job));
}

}  // namespace

Dependency Dependency::parse(std::string_view text) {
    if (text.empty()) return {};
    Dependency dependency{.needs_only_one = text.find('?') != std::string_view::npos};
    if (dependency.needs_only_one && text.find(',') != std::string_view::npos) {
        throw InputError{"A dependency cannot have both ',' and '?'.",
                         "Use ',' if all of its parts must hold, and '?' if one is enough."};
    }
    if (text.size() <= max_text_bytes) {
        for (const std::string_view item : split(text, dependency.needs_only_one ? '?' : ',')) {
            if (trim(item).empty())
                throw InputError{in_quotes(text) + " has an empty part.", usual_form};
            parse_item(trim(item), dependency.conditions);
        }
        if (dependency.conditions.size() <= max_conditions) return dependency;
    }
    throw InputError{fmt::format("A dependency can name {} jobs at most, in {} KiB.",
                                 max_conditions, max_text_bytes >> 10),
                     "Submit them as an array, and name that."};
}

std::string to_string(const Dependency& dependency) {
    std::string text;
    const Condition* before = nullptr;
    for (const Condition& each : dependency.conditions) {
        const bool takes_job = each.kind != Kind::singleton;
        if (!before || before->kind != each.kind || !takes_job || dependency.needs_only_one) {
            if (before) text += dependency.needs_only_one ? '?' : ',';
            text += kind_names.at(static_cast<std::size_t>(each.kind));
        }
        if (takes_job) text += ":" + (each.name.empty() ? to_string(each.job) : each.name);
        before = &each;
    }
    return text;
}

}  // namespace tercet
