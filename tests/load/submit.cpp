#include <random>

#include "cli/job_request.h"
#include "common/parse.h"
#include "common/text.h"
#include "tests/load/caller.h"
#include "tests/load/load.h"

namespace tercet::load {
namespace {

constexpr std::uint32_t first_uid = 100'000;

/// For nodes of 32 cores: most take a whole one, and one in twenty takes several.
void draw_job(JobSpec& spec, std::mt19937_64& random) {
    constexpr std::array cores{8, 16, 32, 32};
    const bool is_wide = random() % 20 == 0;
    const CoreCount each{is_wide ? cores.back() : cores.at(random() % cores.size())};
    spec.geometry = {is_wide ? 2 << random() % 4 : 1, {each, each}};
    const std::chrono::seconds length{1 + random() % 1200};
    spec.time_limit = std::chrono::ceil<std::chrono::minutes>(length * (1 + random() % 4));
    spec.program.arguments.push_back(std::to_string(length.count()));
}

}  // namespace

int submit(const Words& words) {
    std::int32_t jobs = 1;
    std::int32_t users = 0;
    bool is_mixed = false;
    const auto count_in = [](std::int32_t& count) {
        return [&count](const std::string& text) { count = parse_count(text, INT32_MAX); };
    };
    JobRequest request;
    Options options = request.options();
    options.insert(
        options.begin(),
        {{0, "count", "N", "How many", count_in(jobs)},
         {0, "users", "N", "From so many made-up users, in place of you", count_in(users)},
         flag(0, "mixed", "Draw sizes, limits and lengths, for emulated nodes", is_mixed)});
    const Invocation invocation = parse_command(
        {.usage = "submit --count N [OPTIONS] SCRIPT | -- COMMAND...",
         .about = "Submits separate jobs, and prints their ids. Each gets its position as a last\n"
                  "argument, or with --mixed its seconds.",
         .options = std::move(options),
         .where = OptionsStand::first,
         .min_operands = 1,
         .max_operands = any_number},
        words);
    const SubmitCall pattern = request.to_call(invocation.operands);

    std::mt19937_64 random{1};  // NOLINT(cert-msc*): every run has the same jobs.
    const auto make = [&](std::uint64_t index) {
        SubmitCall call = pattern;
        call.key = idempotency_key();
        is_mixed ? draw_job(call.spec, random)
                 : call.spec.program.arguments.push_back(std::to_string(index));
        Frame frame{.body = std::move(call)};
        if (users > 0) {
            const auto uid = static_cast<std::uint32_t>(first_uid + random() % users);
            frame.voucher = {uid, uid};
        }
        return frame;
    };
    call_many(Home::from_environment(), Role::broker, jobs, make, [](std::uint64_t, Body reply) {
        fmt::print("{}\n", std::get<SubmitReply>(reply).submission.id.value());
    });
    return exit_success;
}

}  // namespace tercet::load
