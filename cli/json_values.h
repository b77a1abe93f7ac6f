// How the small values of --json are written: times, figures, counts, and null for what is absent.
#pragma once

#include <cmath>

#include <nlohmann/json.hpp>

#include "cli/json.h"

namespace tercet::json {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Json text_or_null(const std::string& text) {
    return text.empty() ? Json{} : Json(text);
}

template <typename Number>
Json or_null(const std::optional<Number>& number) {
    return number ? Json(*number) : Json{};
}

inline Json or_null(const std::optional<TimePoint>& time) {
    return time ? Json(in_seconds(time->time_since_epoch())) : Json{};
}

inline Json or_null(const std::optional<Duration>& time) {
    if (!time) return {};
    return *time % 1s == 0s ? Json(*time / 1s) : Json(in_seconds(*time));
}

inline Json counts(const Tally& tally) {
    Json states = Json::object();
    for (std::size_t state = 0; state <= static_cast<std::size_t>(JobState::timeout); ++state) {
        states[std::string{name_of(static_cast<JobState>(state))}] =
            state < tally.size() ? tally[state] : 0;
    }
    return states;
}

inline Json counts_of(const std::vector<Devices>& devices) {
    Json out = Json::object();
    for (const Devices& some : devices) out[some.kind] = some.count;
    return out;
}

/// Further digits would be noise.
inline double rounded(double figure) {
    return std::round(figure * 1e4) / 1e4;
}

}  // namespace tercet::json
