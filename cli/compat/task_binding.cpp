#include "cli/compat/task_binding.h"

#include <algorithm>
#include <charconv>
#include <set>

#include <unistd.h>

#include "cli/distribution.h"
#include "common/error.h"
#include "common/idiom.h"
#include "common/os/files.h"
#include "common/parse.h"
#include "common/text.h"
#include "node_rm/host/processes.h"

namespace tercet::compat {
namespace {

InputError not_a_binding(std::string_view text) {
    return InputError{in_quotes(text) + " is not a binding that Tercet has.",
                      "Give cores, threads, none, map_cpu:LIST or mask_cpu:LIST, and verbose."};
}

/// One CPU's number or, in hexadecimal, a mask of them.
CpuList cpus_in(std::string_view text, bool is_mask) {
    CpuList cpus;
    if (const auto number = whole_number(text); !is_mask && number && *number < UINT16_MAX)
        return {static_cast<std::uint32_t>(*number)};
    const std::string_view digits = text.starts_with("0x") ? text.substr(2) : text;
    for (std::size_t place = 0; is_mask && place < digits.size(); ++place) {
        const char* digit = &digits[digits.size() - 1 - place];
        unsigned bits = 0;
        if (std::from_chars(digit, digit + 1, bits, 16).ec != std::errc{})
            throw not_a_binding(text);
        for (std::uint32_t bit = 0; bit < 4; ++bit) {
            if ((bits >> bit & 1) != 0) cpus.push_back(static_cast<std::uint32_t>(4 * place) + bit);
        }
    }
    if (cpus.empty()) throw not_a_binding(text);
    return cpus;
}

std::string as_mask(const CpuList& cpus) {
    std::vector<unsigned> digits(cpus.empty() ? 1 : cpus.back() / 4 + 1);
    for (const std::uint32_t cpu : cpus) digits[digits.size() - 1 - cpu / 4] |= 1U << cpu % 4;
    std::string text = "0x";
    for (const unsigned digit : digits) text += fmt::format("{:x}", digit);
    return text;
}

CpuList first_of_each_core(const CpuList& cpus) {
    std::set<std::string> cores;
    CpuList firsts;
    for (const std::uint32_t cpu : cpus) {
        const std::string path =
            fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu);
        if (cores.insert(os::try_read_file(path).value_or(path)).second) firsts.push_back(cpu);
    }
    return firsts;
}

}  // namespace

CpuBind CpuBind::parse(std::string_view text) {
    // A mask of a thousand for each of a node's thousand tasks.
    constexpr std::size_t most_cpus_named = 1 << 20;
    std::size_t named = 0;
    CpuBind binding;
    std::optional<bool> is_mask;
    const std::string lower = lower_case(text);
    for (std::string_view word : split(lower, ',')) {
        const auto is = [&](std::initializer_list<std::string_view> names) {
            return std::ranges::count(names, word) > 0;
        };
        if (word.starts_with("map_cpu") || word.starts_with("mask_cpu")) {
            is_mask = word.starts_with("mask");
            binding.divides = false;
            word.remove_prefix(std::min(word.find_first_of(":="), word.size() - 1) + 1);
        }
        if (is({"v", "verbose", "q", "quiet"})) {
            binding.is_verbose = word.front() == 'v';
        } else if (is({"no", "none"})) {
            binding.divides = false;
        } else if (is({"socket", "sockets", "ldom", "ldoms", "rank_ldom", "boards"})) {
            binding.divides = false;
            binding.caveat = "binds each task to all of the step's cores on its node here.";
        } else if (is_mask) {
            const auto parts = split(word, '*');
            const std::size_t copies = parts.size() > 1 ? parse_count(parts[1], max_width) : 1;
            const CpuList cpus = cpus_in(parts.front(), *is_mask);
            named += copies * cpus.size();
            if (named > most_cpus_named) throw InputError{"The list names too many CPUs."};
            binding.sets.insert(binding.sets.end(), copies, cpus);
        } else if (!is({"", "core", "cores", "thread", "threads", "rank"})) {
            throw not_a_binding(text);
        }
    }
    return binding;
}

void bind_task(const TaskOrders& orders, Environment& environment) {
    if (orders.cpu_bind.empty() && orders.hint.empty()) return;
    const CpuBind binding = CpuBind::parse(orders.cpu_bind);
    const std::string local{environment.get("SLURM_LOCALID").value_or("0")};
    CpuList cpus = binding_of(0);
    if (!binding.sets.empty() && !environment.get(variable::virtual_cpus)) {
        const CpuList& wanted = binding.sets[whole_number(local).value_or(0) % binding.sets.size()];
        if (!std::ranges::includes(cpus, wanted)) {
            throw Error{fmt::format("--cpu-bind names CPUs {}, but the step has {}.",
                                    cpu_ranges(wanted), cpu_ranges(cpus)),
                        "Ask for --exclusive, or give --cpu-bind=cores."};
        }
        cpus = wanted;
    }
    if (!orders.hint.empty()) {
        const CpuList firsts = first_of_each_core(cpus);
        if (parse_hint(orders.hint) != Hint::multithread) cpus = firsts;
        if (const auto cores = whole_number(orders.cores); cores && !firsts.empty())
            environment.set("OMP_NUM_THREADS",
                            std::to_string(*cores * cpus.size() / firsts.size()));
    }
    if (cpus != binding_of(0)) bind_thread(0, cpus);
    if (!binding.is_verbose) return;
    const bool is_set = binding.divides || !binding.sets.empty();
    fmt::print(stderr, "cpu-bind={} - {}, task {:>2} {:>2} [{}]: mask {}{}\n",
               is_set ? "MASK" : "NONE", environment.get(variable::node).value_or(""),
               environment.get("SLURM_PROCID").value_or(""), local, ::getpid(),
               as_mask(binding_of(0)), is_set ? " set" : "");
}

}  // namespace tercet::compat
