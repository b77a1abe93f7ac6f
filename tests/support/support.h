// What many tests need.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <ostream>

#include <gmock/gmock.h>

#include "common/error.h"
#include "common/job.h"

namespace tercet {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <typename Tag, typename Rep>
std::ostream& operator<<(std::ostream& out, Quantity<Tag, Rep> quantity) {
    return out << quantity.value();
}
template <typename Tag, typename Rep>
std::ostream& operator<<(std::ostream& out, Id<Tag, Rep> id) {
    return out << id.value();
}
inline std::ostream& operator<<(std::ostream& out, JobState state) {
    return out << name_of(state);
}

/// The message of what `work` throws, or "no error".
template <typename Kind = InputError, typename Work>
std::string error_of(Work work) {
    try {
        work();
    } catch (const Kind& error) {
        return error.what();
    }
    return "no error";
}

inline Moment moment_at(Duration since_start) {
    return {TimePoint{1'800'000'000s} + since_start, Instant{1s} + since_start};
}

inline Geometry rigid(int cores, int tasks = 1) {
    return {tasks, {CoreCount{cores}, CoreCount{cores}}};
}
inline Geometry moldable(int least, int most, int tasks = 1) {
    return {tasks, {CoreCount{least}, CoreCount{most}}};
}
inline Geometry malleable(int least, int most, int tasks = 1) {
    return {tasks, {CoreCount{least}, CoreCount{most}}, true};
}

inline JobSpec spec_of(std::string name, Geometry geometry = {}) {
    return {.name = std::move(name),
            .geometry = geometry,
            .program = {.arguments = {"true"}, .workdir = "/work", .output = "out"}};
}

inline Submission array_of(JobId id, std::string_view indices) {
    Submission array{.id = id, .spec = spec_of("array")};
    array.spec.array = ArraySpec::parse(indices);
    return array;
}

class TemporaryFolder {
public:
    TemporaryFolder() : path_(testing::TempDir() + "tercet-test-XXXXXX") {
        if (!::mkdtemp(path_.data())) throw Error{"Cannot create " + path_};
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() { std::filesystem::remove_all(path_); }

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

}  // namespace tercet
