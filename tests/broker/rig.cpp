#include "tests/broker/rig.h"

namespace tercet {
namespace {

class ModelRun : public CommandRun {
public:
    explicit ModelRun(std::shared_ptr<Rig::Started> started) : started_(std::move(started)) {}
    std::optional<CommandResult> poll(Instant /*now*/) override { return started_->result; }
    Instant deadline() const override { return never; }

private:
    std::shared_ptr<Rig::Started> started_;
};

}  // namespace

Job& ModelSite::change(JobId id) {
    changes_[changes_.size() + 1] = id;
    return tasks[id];
}

void ModelSite::start(JobId id) {
    Job& job = change(id);
    job.state = JobState::running;
    job.attempts.push_back({.start_time = TimePoint{1s}});
}

void ModelSite::end(JobId id, JobState state, const std::string& reason) {
    Outcome outcome{.state = state, .time = TimePoint{3s}, .reason = reason};
    if (state == JobState::failed) outcome.exit_code = 1;
    change(id).finish(outcome);
}

void ModelSite::lose(JobId id) {
    const Outcome lost{.time = TimePoint{3s}, .reason = "lost", .mishap = Mishap::node_lost};
    change(id).attempts.back().outcome = lost;
    change(id).finish(lost);
}

void ModelSite::requeue(JobId id) {
    Job& job = change(id);
    job.state = JobState::pending;
    job.attempts.back().end_time = TimePoint{2s};
    job.attempts.back().outcome = Outcome{};
}

void ModelSite::on_orders(const SiteOrders& orders) {
    if (!sent_) sent_ = orders.mirrored;
    owes_report_ |= std::exchange(sync_, orders.sync) != orders.sync;
    for (const auto& [number, submission, control] : orders.directives) {
        if (number != applied_ + 1) continue;
        applied_ = number;
        owes_report_ = true;
        if (control) rulings_.push_back({number, obey(*control)});
        if (!submission) continue;
        submissions[submission->id] = *submission;
        for (JobId id = submission->id; id < submission->span().end(); id = id + 1)
            (tasks[id] = Job::of(*submission)).span = {id};
    }
}

Verdict ModelSite::obey(const Control& control) {
    Submission& submission = submissions.at(control.jobs.first);
    const auto each_task = [&](auto work) {
        for (JobId id = control.jobs.first; id < control.jobs.end(); id = id + 1) {
            if (!is_final(tasks.at(id).state)) work(id);
        }
    };
    bool is_too_late = false;
    each_task([&](JobId id) { is_too_late |= control.revised && has_started(tasks.at(id)); });
    if (control.edition != submission.edition || is_too_late)
        return {control.label, Effect::refused};
    on_control(control);

    const std::string old = submission.dependency;
    if (control.revised) submission = *control.revised;
    if (control.throttle) submission.spec.array.value().throttle = *control.throttle;
    if (control.verb == Verb::update) submission.edition = control.edition + 1;
    each_task([&](JobId id) {
        Job& job = change(id);
        if (submission.dependency != old) job.is_blocked = !submission.dependency.empty();
        if (control.verb == Verb::unblock) job.is_blocked = false;
        if (control.verb == Verb::hold && job.state == JobState::pending)
            job.state = JobState::held;
        if (control.verb == Verb::release && job.state == JobState::held)
            job.state = JobState::pending;
        if (control.verb == Verb::abandon || control.verb == Verb::cancel)
            end(id, JobState::cancelled, control.reason);
    });
    return {control.label};
}

std::optional<SiteReport> ModelSite::report() {
    const bool has_changes = sent_ && *sent_ < changes_.size();
    if (!is_new_link_ && !owes_report_ && !has_changes) return std::nullopt;
    SiteReport report{.applied = applied_, .rulings = std::exchange(rulings_, {})};
    owes_report_ = false;
    if (std::exchange(is_new_link_, false))
        report.offer = {{{"n01", 4_cores, 4096_mb}}, 1h, 1024_mb};
    if (!sent_) return report;

    std::set<JobId> changed;
    for (auto each = changes_.upper_bound(*sent_); each != changes_.end(); ++each)
        changed.insert(each->second);
    for (const JobId id : changed) {
        const Submission& submission = submissions.at(tasks.at(id).submission);
        report.jobs.push_back(tasks.at(id));
        if (submission.edition > 0) report.revised.push_back(submission);
    }
    sent_ = report.revision = changes_.size();
    report.synced = sync_;
    return report;
}

Rig::Rig(SiteConfig config, AccessConfig access)
    : config_(std::move(config)), access_(std::move(access)) {
    crash();
    settle();
}

void Rig::crash() {
    shell_.reset();
    store.roll_back();
    site_post_.take();
    to_site_.clear();
    uplink_.emplace("lab", ++serial_ << 20, site_post_);
    const auto start = [this](const Command& command, Instant /*now*/) {
        return std::make_unique<ModelRun>(
            commands.emplace_back(std::make_shared<Started>(command)));
    };
    const BrokerService::Settings settings{.sites = {"lab"},
                                           .seed = ++serial_ << 20,
                                           .access = access_,
                                           .site = config_,
                                           .start_command = start,
                                           .conditions_for_user = max_conditions};
    shell_.emplace(
        [this, settings, is_first = true](Post& post, Moment /*now*/) mutable {
            EXPECT_TRUE(std::exchange(is_first, false)) << "The broker has thrown.";
            return std::make_unique<BrokerService>(settings, store, post);
        },
        &store, Clientele{.owner = 0, .all_users = true}, moment_at(time_));
}

bool Rig::send(const Letter& letter) {
    if (letter.frame.kind == FrameKind::reply) {
        replies[letter.frame.number] = letter.frame.body;
    } else {
        to_site_.push_back(letter.frame);
    }
    return true;
}

void Rig::turn(Duration later) {
    const Moment now = moment_at(time_ += later);
    for (Letter& letter : site_post_.take())
        shell_->on_frame_from_below({"site"}, std::move(letter.frame), now);
    shell_->end_turn(now, *this);
    if (site_is_away) return;

    LinkEvents events = uplink_->tick(now.steady);
    for (Frame& frame : std::exchange(to_site_, {}))
        std::ranges::move(uplink_->receive(std::move(frame), now.steady),
                          std::back_inserter(events));
    for (const LinkEvent& event : events) {
        if (event.kind == LinkEvent::Kind::up) site.on_link_up();
        if (const auto* orders = std::get_if<SiteOrders>(&event.body)) site.on_orders(*orders);
    }
    if (auto report = uplink_->is_up() ? site.report() : std::nullopt)
        uplink_->send(std::move(*report));
}

void Rig::settle() {
    for (int quiet = 0; quiet < 2; quiet = site_post_.empty() ? quiet + 1 : 0) turn();
}

std::uint64_t Rig::send(Body call, std::uint32_t uid) {
    shell_->on_frame_from_below(
        {"client", uid}, {.kind = FrameKind::call, .number = ++serial_, .body = std::move(call)},
        moment_at(time_));
    return serial_;
}

Body Rig::call(Body call, std::uint32_t uid) {
    const std::uint64_t number = send(std::move(call), uid);
    for (int turns = 0; turns < 200 && !replies.contains(number); ++turns) turn(20ms);
    Body reply = std::move(replies.at(number));
    replies.erase(number);
    return reply;
}

SubmitCall Rig::submission(JobSpec spec) {
    return {.key = std::to_string(++serial_), .spec = std::move(spec)};
}

JobId Rig::submit(JobSpec spec, std::uint32_t uid) {
    const Body reply = call(submission(std::move(spec)), uid);
    if (const auto* refusal = std::get_if<Refusal>(&reply)) throw InputError{refusal->message};
    return std::get<SubmitReply>(reply).submission.id;
}

}  // namespace tercet
