#include "common/constraints.h"

#include <algorithm>

#include "common/error.h"
#include "common/parse.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::size_t max_expression_bytes = 1024;

/// Holds an expression against a node. `&` and `,` bind more tightly than `|`.
class Expression {
public:
    Expression(const NodeShape& node, std::string_view text)
        : node_(node), text_(text), rest_(text) {}

    bool holds() {
        const bool result = any();
        if (!trim(rest_).empty()) throw malformed();
        return result;
    }

private:
    bool any() {
        bool result = all();
        while (take('|')) result = all() || result;
        return result;
    }
    bool all() {
        bool result = one();
        while (take('&') || take(',')) result = one() && result;
        return result;
    }
    bool one() {
        if (take('!')) return !one();
        if (take('(')) {
            const bool result = any();
            if (!take(')')) throw malformed();
            return result;
        }
        const std::string_view word = rest_.substr(0, rest_.find_first_of("&,|()"));
        rest_.remove_prefix(word.size());
        const std::string_view name = trim(word);
        if (!is_plain_name(name)) throw malformed();
        return name == node_.name || std::ranges::count(node_.features, name) > 0 ||
               std::ranges::count(node_.system, name) > 0;
    }
    bool take(char sign) {
        rest_ = trim(rest_);
        if (!rest_.starts_with(sign)) return false;
        rest_.remove_prefix(1);
        return true;
    }
    InputError malformed() const {
        return InputError{in_quotes(text_) + " is not a constraint.",
                          "Join features with &, | and !, as in 'avx512&(ib|opa)'."}
            .about("constraint");
    }

    const NodeShape& node_;
    std::string_view text_;
    std::string_view rest_;
};

void validate(const std::vector<Devices>& devices) {
    if (devices.size() > max_device_kinds)
        throw InputError{fmt::format("There can be {} kinds of device at most.", max_device_kinds)};
    for (const auto& [kind, model, count] : devices) {
        const bool is_named = is_plain_name(kind) && (model.empty() || is_plain_name(model));
        if (!is_named || whole_number(kind) || model.starts_with('-') || count < 1 ||
            count > max_devices) {
            throw InputError{in_quotes(to_string(devices)) + " is not a list of devices.",
                             "Write gpu, gpu:2 or gpu:a100:2, with commas between kinds."};
        }
        if (std::ranges::count(devices, kind, &Devices::kind) > 1)
            throw InputError{in_quotes(kind) + " is named twice.", "Give each kind once."};
    }
}

}  // namespace

void validate(const Constraints& constraints) {
    if (constraints.threads_per_core < 1 || constraints.threads_per_core > max_threads_per_core)
        throw InputError{"The threads for each core are out of range."};
    has_features({}, constraints.features);
    validate(constraints.devices);
}

bool has_features(const NodeShape& node, std::string_view expression) {
    // This also bounds the depth of the recursion.
    if (expression.size() > max_expression_bytes)
        throw InputError{"A constraint can have 1024 bytes at most."};
    return expression.empty() || Expression{node, expression}.holds();
}

bool has_devices(const NodeShape& node, const Devices& wanted) {
    return std::ranges::any_of(node.devices, [&](const Devices& present) {
        return present.kind == wanted.kind && present.count >= wanted.count &&
               (wanted.model.empty() || wanted.model == present.model);
    });
}

bool suits(const NodeShape& node, const Constraints& constraints) {
    if (constraints.are_none()) return true;
    return node.threads_per_core >= constraints.threads_per_core &&
           has_features(node, constraints.features) &&
           std::ranges::all_of(constraints.devices,
                               [&](const Devices& wanted) { return has_devices(node, wanted); });
}

std::vector<Devices> parse_devices(std::string_view text) {
    std::vector<Devices> devices;
    if (lower_case(text) == "none") return devices;
    for (const std::string_view item : split(text, ',')) {
        std::vector<std::string_view> fields = split(trim(item), ':');
        Devices& some = devices.emplace_back(Devices{std::string{fields.front()}});
        if (fields.size() > 2 || (fields.size() == 2 && whole_number(fields.back()))) {
            some.count = parse_count(fields.back(), max_devices);
            fields.pop_back();
        }
        for (const std::string_view field : std::span{fields}.subspan(1))
            some.model += fmt::format("{}{}", some.model.empty() ? "" : ":", field);
    }
    validate(devices);
    return devices;
}

std::string to_string(const std::vector<Devices>& devices) {
    std::vector<std::string> items;
    items.reserve(devices.size());
    for (const auto& [kind, model, count] : devices)
        items.push_back(fmt::format("{}{}{}:{}", kind, model.empty() ? "" : ":", model, count));
    return join(items, ",");
}

}  // namespace tercet
