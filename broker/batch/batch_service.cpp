#include "broker/batch/batch_service.h"

#include "broker/batch/spool.h"
#include "common/log.h"
#include "common/text.h"

namespace tercet::batch {
namespace {

constexpr std::size_t max_jobs_a_call = 100'000;
constexpr std::size_t max_waiting_callers = 64;

}  // namespace

BatchService::BatchService(Settings settings, Database& database, Post& post, Moment now)
    : settings_(std::move(settings)),
      database_(database),
      post_(post),
      store_(database, settings_.random()),
      idealizer_(adapt(), store_.state(), settings_.random(), now, out_),
      offer_(offer_of(idealizer_.survey(), settings_.site, settings_.batch)),
      broker_(
          settings_.site.name, settings_.random(), post,
          {.jobs = store_.jobs(),
           .applied = [this] { return store_.applied(); },
           .set_applied = [this](std::uint64_t number) { store_.set_applied(number); },
           .on_submission = [this](
                                Submission job,
                                Moment at) { idealizer_.on_submission(std::move(job), at, out_); },
           .on_control = [this](const Control& control, Moment at) { return obey(control, at); },
           .pause = [this](Instant until) { idealizer_.pause(until); }}) {
    std::set<std::string> folders;
    for (const auto& [id, handover] : idealizer_.handovers())
        folders.insert(handover.ticket.folder);
    // With tickets out, a spool that is missing is not mounted, and a new one would hide that.
    if (folders.empty()) make_spool(idealizer_.settings().spool);
    sweep_spool(idealizer_.settings().spool, folders);
    idealizer_.pause(now.steady + BrokerTie::catch_up_patience);
}

/// Makes `system_` anew.
Idealizer::Settings BatchService::adapt() {
    const BatchConfig& config = settings_.batch;
    system_ = config.kind == BatchKind::slurm ? make_slurm(config, settings_.random())
                                              : make_template(config);
    const auto objection = [system = system_, uid = settings_.uid](
                               const Submission& job,
                               const Survey& survey) -> std::optional<InputError> {
        if (uid != 0 && uid != job.owner.uid) {
            return InputError{
                fmt::format("This site cannot submit jobs as {}.", printable(job.owner.name)),
                "Its daemons would have to run as root."};
        }
        auto problem = common_objection(job);
        return problem ? problem : system->objection(job, survey);
    };
    const std::string& spool = config.spool.empty() ? settings_.usual_spool : config.spool;
    return {config,         system_->name(),
            store_.stamp(), spool + "/" + store_.stamp(),
            objection,      settings_.site.staging.max_transfers};
}

void BatchService::reconfigure(const Config& config, Moment /*now*/) {
    const bool stages_anew = config.site.staging != settings_.site.staging;
    settings_.site = config.site;
    if (config.batch && (*config.batch.config != settings_.batch || stages_anew)) {
        settings_.batch = *config.batch.config;
        idealizer_.reconfigure(adapt());
    }
    update_offer();
}

void BatchService::on_call(const Viewer& caller, const ReturnAddress& sender, Body&& call,
                           Moment now) {
    if (std::holds_alternative<NodesCall>(call)) {
        if (asking_for_nodes_.size() == max_waiting_callers)
            asking_for_nodes_.erase(asking_for_nodes_.begin());
        asking_for_nodes_.push_back(sender);
    } else if (std::holds_alternative<ClearCall>(call)) {
        require_operator(caller);
        idealizer_.on_clear(now.steady + max_call_patience, now, out_);
        // As one node, since jobs that wait in the batch system have to leave it too.
        const NodeStatus all{
            .shape = {system_->name()}, .up = true, .jobs = idealizer_.outstanding()};
        post_.reply(sender, NodesReply{settings_.site.name, kind_of(settings_.batch), {all}});
    } else if (const auto* why = std::get_if<WhyCall>(&call)) {
        if (why->jobs.size() > max_jobs_a_call) throw InputError{"That is too many jobs."};
        const Outlook present = outlook(now);
        WhyReply reply;
        for (const JobId id : why->jobs) {
            if (auto prospect = present.why(id)) reply.prospects.push_back(std::move(*prospect));
        }
        post_.reply(sender, std::move(reply));
    } else if (const auto* trace = std::get_if<TraceCall>(&call)) {
        record();
        post_.reply(sender, censored(settings_.trace(*trace), caller));
    } else {
        throw InputError{fmt::format("Site {} hands its jobs to {}, so it has no nodes, rules or "
                                     "predictions of its own.",
                                     settings_.site.name, system_->name()),
                         "Use that system's own commands."};
    }
}

void BatchService::on_call_from_above(const Viewer& caller, const ReturnAddress& sender,
                                      Body&& call, Moment now) {
    const auto* asked = std::get_if<QuoteCall>(&call);
    if (!asked) return on_call(caller, sender, std::move(call), now);
    const Outlook present = outlook(now);
    QuoteReply reply{present.status()};
    for (const Submission& job : asked->jobs) reply.quotes.push_back(present.quote(job));
    post_.reply(sender, std::move(reply));
}

/// A new site has nothing to say until the batch system has.
void BatchService::answer_about_nodes() {
    const bool knows_none = idealizer_.survey().nodes.empty();
    if (asking_for_nodes_.empty() || (knows_none && idealizer_.trouble().empty())) return;
    const Refusal refusal{
        false,
        fmt::format("The site cannot reach {}: {}\nSee that it is up, and that "
                    "[batch.environment] has the PATH and the variables that its commands need.",
                    system_->name(), idealizer_.trouble())};
    const NodesReply reply{settings_.site.name, kind_of(settings_.batch), nodes_of(idealizer_)};
    for (const ReturnAddress& sender : std::exchange(asking_for_nodes_, {}))
        post_.reply(sender, knows_none ? Body{refusal} : Body{reply});
}

void BatchService::on_frame_from_above(Frame&& frame, Moment now) {
    broker_.receive(std::move(frame), now);
}

Verdict BatchService::obey(const Control& control, Moment now) {
    for (Ticket& ticket : idealizer_.in_the_way_of(control))
        out_.looks.emplace_back(std::move(ticket), Look::withdraw);
    make_looks(now);
    return idealizer_.on_control(control, now, out_);
}

void BatchService::update_offer() {
    SiteOffer offer = offer_of(idealizer_.survey(), settings_.site, settings_.batch);
    if (offer.shapes != offer_.shapes) store_.record(offer.shapes);
    offer_ = std::move(offer);
}

void BatchService::record() {
    store_.record(out_, idealizer_.take_changes(), idealizer_.serial());
    for (const Event& event : std::exchange(out_.events, {})) settings_.record_event(event);
    for (const std::string& remark : std::exchange(out_.remarks, {})) log::info(remark);
}

Instant BatchService::end_turn(Moment now) {
    broker_.tick(now);
    take_results(now);
    make_looks(now);
    Instant next = idealizer_.pass(now, out_);
    make_folders(now);
    // What these find may make room for more, and a survey may need no command.
    if (!out_.looks.empty() || out_.surveys || !out_.cancels.empty()) next = now.steady;
    make_looks(now);

    on_phase(Phase::statistics);
    record();
    run_errands(now);
    answer_about_nodes();

    if (settings_.prune_events) next = std::min(next, settings_.prune_events(now));
    next = std::min(next, broker_.prune(settings_.site.history, now));
    for (const Run& run : runs_) next = std::min(next, run.command->deadline());
    return std::min(next, broker_.report({store_.jobs(), store_.applied(), store_.revision(),
                                          offer_, true, [&] { return outlook(now).status(); }},
                                         now.steady));
}

}  // namespace tercet::batch
