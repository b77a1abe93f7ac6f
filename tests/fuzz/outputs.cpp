// What other programs print: a site's filter, a batch system, a pilot's outposts, and the program
// that `tercet check` runs.
#include <algorithm>

#include "broker/batch/batch_system.h"
#include "broker/batch/scripts.h"
#include "broker/filter_format.h"
#include "cli/check/comparison.h"
#include "cli/pilot/protocol.h"
#include "cli/pilot/slurm_job.h"
#include "common/config_file.h"
#include "common/text.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

Proposal sample_proposal() {
    Proposal proposal{.spec = sample_spec()};
    proposal.spec.array = ArraySpec::parse("0-9%2");
    return proposal;
}

void fuzz_filter(std::string_view output) {
    Proposal proposal = sample_proposal();
    const auto spec = accepted([&] { return filtered(proposal, std::string{output}); });
    if (!spec) return;
    proposal.spec = *spec;
    const std::string shown = filter_input(proposal);
    proposal.spec = filtered(proposal, shown);
    expect(filter_input(proposal) == shown, "a filter that repeats its input changes nothing");
}

Texts filter_seeds() {
    return {filter_input(sample_proposal())};
}

void read_as(const batch::BatchSystem& system, std::string_view output) {
    const auto survey =
        accepted<Error>([&] { return system.read_survey(output); }).value_or(batch::Survey{});
    for (const batch::BatchNode& node : survey.nodes)
        expect(node.shape.cores >= 1_cores && node.shape.threads_per_core >= 1, "a node has cores");
    const Submission job{.spec = sample_spec(), .limits = {1h, 10_mb}};
    system.objection(job, survey);
    system.submit(job, {.cores_per_task = 1_cores}, "script", survey);

    const auto listing = accepted<Error>([&] { return system.read_listing(output, survey); });
    for (const batch::Listed& line : listing.value_or(std::vector<batch::Listed>{})) {
        expect(line.tag.empty() || batch::is_safe_word(line.id), "an id can go in a command");
        expect(line.cores >= 1_cores && line.copies >= 1, "a listed job has a size");
    }
    for (const int status : {0, 1}) {
        const std::string said{output};
        const std::string id = system.read_receipt({"", status, said, said}).batch_id;
        expect(id.empty() || status == 0, "only a command that succeeds gives an id");
    }
}

void fuzz_batch(std::string_view output) {
    static const auto slurm = batch::make_slurm({}, 0xbeef);
    static const auto templated = batch::make_template(
        *parse_config(source_file("examples/sites/template.toml"), "").batch.config);
    read_as(*slurm, output);
    read_as(*templated, output);

    const std::size_t gap = std::min(output.find('\n'), output.size());
    const batch::Marks marks =
        batch::read_marks(output.substr(0, gap), std::string{trim(output.substr(gap))});
    expect(marks.batch_id.empty() || batch::is_safe_word(marks.batch_id), "so can a mark's");
}

void fuzz_pilot(std::string_view text) {
    const std::vector<pilot::Message> messages = pilot::Decoder{}.take(text);
    pilot::Decoder decoder;
    std::vector<pilot::Message> in_halves = decoder.take(text.substr(0, text.size() / 2));
    std::ranges::move(decoder.take(text.substr(text.size() / 2)), std::back_inserter(in_halves));
    expect(in_halves == messages, "it does not matter where the bytes are cut");
    for (const pilot::Message& message : messages)
        expect(pilot::Decoder{}.take(pilot::encode(message)) == std::vector{message},
               "it reads back");

    const auto job = accepted<Error>([&] { return pilot::parse_job(text, "7"); });
    if (!job || !*job) return;
    for (const pilot::NodeGroup& group : (*job)->groups) {
        const pilot::Berth berth = pilot::berth_on("n1", group, text);
        expect(!berth.cores.empty() && berth.memory >= 0_mb, "a berth has cores and memory");
    }
}

/// The input is the outputs of two steady runs and a resized one, with `@` between them.
void fuzz_check(std::string_view text) {
    for (const check::Token& token : check::tokens_of(text))
        expect(!token.text.empty(), "a token takes some of its line");
    std::vector<std::string_view> outputs = split(text, '@');
    outputs.resize(3, outputs.front());
    const check::Rules rules{.most_threads = 8, .team = 4, .seconds = 10};
    check::compare(std::span{outputs}.first(2), outputs.back(), rules);
    expect(check::compare(std::span{outputs}.first(1), outputs.front(), rules).differences.empty(),
           "an output agrees with itself");
}

}  // namespace

Targets output_targets() {
    return {{"filter", fuzz_filter, filter_seeds},
            {"batch", fuzz_batch},
            {"pilot", fuzz_pilot},
            {"check", fuzz_check}};
}

}  // namespace tercet::fuzz
