// All that an attempt goes through before its first process starts.
#include "bus/terminal.h"
#include "common/error.h"
#include "common/os/files.h"
#include "common/os/local_socket.h"
#include "common/os/umask.h"
#include "common/parse.h"
#include "common/text.h"
#include "node_rm/shepherd/scripts.h"
#include "node_rm/shepherd/tending.h"

namespace tercet {
namespace {

constexpr Duration steward_patience = 1min;
/// A `tercet run` may have been stopped while it waited, and must not keep the job's cores idle.
constexpr Duration terminal_patience = 10s;
constexpr const char* terminal_gone = "its 'tercet run' was interrupted";

}  // namespace

void Tending::start(const os::Fd& script) {
    read_claim();
    if (verdict_) return;
    try {
        remains_.prepare(errand_, folder_);
    } catch (const os::Exhausted& error) {
        throw NoRoom{error.what()};
    }
    has_folder_ = true;
    progress_.outcome.node_fault = run_node_script("prolog", errand_.scripts.prolog);
    if (!progress_.outcome.node_fault.empty())
        return end_as(JobState::failed, "the prolog failed on " + errand_.node, Mishap::prolog);
    if (!errand_.scripts.prolog.empty()) read_claim();

    if (!verdict_ && errand_.trace >= TraceDetail::threads) recorder_.emplace(errand_);
    if (!verdict_ && StewardLink::is_needed(errand_)) await_steward();
    if (!verdict_ && (errand_.is_called() || !errand_.clearance_path.empty())) record(Stage::ready);
    if (!errand_.clearance_path.empty()) await_clearance();
    const bool has_terminal = errand_.is_first() && !errand_.program.terminal.empty();
    std::vector<os::Fd> streams =
        has_terminal && !verdict_ ? await_terminal() : std::vector<os::Fd>{};
    if (verdict_) return;

    progress_.start_time = Moment::now().utc;
    if (recorder_) recorder_->start();
    if (errand_.is_first())
        launched_ = launch(errand_, folder_, script, std::move(streams), priority_);
    progress_.pid = errand_.is_first() ? launched_.pid : steward_->pid();
}

std::string Tending::run_node_script(std::string_view role, const std::string& path) const {
    if (path.empty()) return {};
    const os::BorrowedUmask mask{022};
    const AttemptId attempt = errand_.crew.attempt;
    // None of the job's own environment, which is its user's to choose.
    return run_script(role, path,
                      {fmt::format("{}={}", variable::job_id, attempt.job.value()),
                       fmt::format("{}={}", variable::attempt, attempt.number),
                       fmt::format("{}={}", variable::node, errand_.node),
                       fmt::format("TERCET_JOB_UID={}", errand_.owner.uid),
                       fmt::format("TERCET_JOB_USER={}", errand_.owner.name)},
                      errand_.scripts.timeout);
}

void Tending::await_steward() {
    steward_.emplace(errand_);
    has_steward_ = true;
    progress_.steward = steward_->pid();
    const Instant give_up_at = Moment::now().steady + steward_patience;
    while (!verdict_ && !steward_->port()) {
        if (steward_->fd() < 0) throw Error{steward_->complaint()};
        if (Moment::now().steady >= give_up_at) throw Error{"Its steward did not get ready."};
        wait(std::min(next_alarm(), give_up_at));
    }
    progress_.port = steward_->port().value_or(0);
}

void Tending::await_clearance() {
    for (; !verdict_; wait(next_alarm())) {
        const std::string text = os::try_read_file(errand_.clearance_path).value_or("");
        if (!text.ends_with('\n')) continue;
        const auto ports = split(text, ' ');
        std::vector<Part>& parts = errand_.crew.parts;
        for (std::size_t part = 0; part < std::min(parts.size(), ports.size()); ++part)
            parts[part].port = static_cast<std::uint16_t>(whole_number(ports[part]).value_or(0));
        return;
    }
}

/// The standard streams of the `tercet run` that waits for this job.
std::vector<os::Fd> Tending::await_terminal() {
    const Program& program = errand_.program;
    if (program.has_relayed_terminal()) {
        terminal_ = steward_->take_terminal();
    } else if (errand_.owner.uid == ::geteuid()) {
        terminal_ = os::connect_to(program.terminal);
        ::unlink(program.terminal.c_str());
    }
    if (!terminal_) end_as(JobState::cancelled, terminal_gone);

    const Instant give_up_at = Moment::now().steady + terminal_patience;
    while (!verdict_ && streams_.empty()) {
        wait(std::min(next_alarm(), give_up_at));
        if (streams_.empty() && Moment::now().steady >= give_up_at)
            end_as(JobState::cancelled, "its 'tercet run' did not answer");
    }
    return std::exchange(streams_, {});
}

void Tending::hear_terminal() {
    std::optional<os::Parcel> parcel = os::receive_parcel(terminal_);
    if (!parcel) {
        terminal_has_hung_up_ = true;
        return end_as(JobState::cancelled, terminal_gone);
    }
    const std::string_view text = parcel->text;
    if (text == terminal::streams && parcel->fds.size() == 3 && progress_.pid == 0)
        streams_ = std::move(parcel->fds);

    const auto number = whole_number(split(text, ' ').back());
    if (!number || *number == 0 || *number >= NSIG) return;
    const int signal = static_cast<int>(*number);
    if (text.starts_with(terminal::interrupt)) {
        if (!verdict_) first_signal_ = signal;
        end_as(JobState::cancelled, terminal_gone);
    } else if (progress_.pid > 0 && !wait_status_) {
        ::kill(-progress_.pid, signal);
    }
}

}  // namespace tercet
