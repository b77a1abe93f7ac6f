#include "tests/fuzz/play.h"

#include <algorithm>
#include <list>
#include <set>

#include "common/log.h"
#include "common/os/files.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "common/text.h"
#include "tests/fuzz/frame_edits.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

namespace tercet::fuzz {
namespace {

constexpr std::size_t most_steps = 24;

/// Only the log has the reason for a rebuild.
std::string last_error_logged() {
    const std::string text = os::try_read_file("daemons.log").value_or("");
    const std::size_t at = std::min(text.rfind("Z error "), text.size());
    return text.substr(at, text.find('\n', at) - at);
}

const Body* sample_call(const std::string& user, std::string_view name) {
    static std::map<std::string, std::map<std::string, Body>> by_user;
    auto& calls = by_user[user];
    if (calls.empty()) calls = sample_calls(user);
    const auto found = calls.find(std::string{name});
    return found == calls.end() ? nullptr : &found->second;
}

class Staging {
public:
    explicit Staging(Scene scene) : scene_(scene), world_(scene != Scene::site) {
        world_.on_frame = [this](Frame& frame) { forge(frame); };
    }

    void take_step(const std::vector<std::string_view>& words) {
        if (words.size() < 2) return;
        const std::uint64_t number = whole_number(words[1]).value_or(0);
        const std::span edits = std::span{words}.subspan(2);
        if (words[0] == "wait") {
            world_.run_for(1s * (number % 8));
        } else if (words[0] == "restart") {
            world_.restart(number);
            unanswered_.clear();
        } else if (words[0] != "forge") {
            call(split(words[0], '@'), words[1], edits);
        } else if (const auto kind = forgeable().find(std::string{words[1]});
                   kind != forgeable().end() && scene_ == Scene::forgery) {
            forgeries_.push_back({kind->second.index(), {edits.begin(), edits.end()}});
            return;
        }
        world_.run_for(5ms);
    }

    void finish() {
        world_.run_for(1s);
        note_replies();
        // Each round of the world is short while the daemons are busy.
        for (int tries = 0; tries < 20 && !unanswered_.empty(); ++tries) {
            world_.run_for(1s);
            note_replies();
        }
        if (world_.rebuilds() > 0) expect(false, "no service throws:" + last_error_logged());
        expect(unanswered_.empty(), "every call is answered");
    }

private:
    struct Forgery {
        std::size_t kind = 0;
        std::vector<std::string_view> edits;
    };

    void call(const std::vector<std::string_view>& sender, std::string_view name,
              std::span<const std::string_view> edits) {
        const std::string user{sender.front()};
        const bool is_known = std::ranges::count(World::users, user) > 0 ||
                              (user == World::guest && scene_ != Scene::site);
        const Body* body = is_known ? sample_call(user, name) : nullptr;
        if (!body) return;

        Frame frame{.kind = FrameKind::call, .number = ++calls_, .body = *body};
        if (sender.size() > 1) frame.site = sender.back();
        if (auto* submit = std::get_if<SubmitCall>(&frame.body))
            submit->key = std::to_string(calls_);
        if (auto* update = std::get_if<UpdateCall>(&frame.body))
            update->key = std::to_string(calls_);
        auto sent = accepted<DecodeError>([&] { return edited(frame, edits); });
        if (!sent) return;
        world_.call(user, std::move(*sent));
        unanswered_.insert(calls_);
    }

    void forge(Frame& frame) {
        const auto forgery = std::ranges::find(forgeries_, frame.body.index(), &Forgery::kind);
        if (forgery == forgeries_.end()) return;
        frame =
            accepted<DecodeError>([&] { return edited(frame, forgery->edits); }).value_or(frame);
        forgeries_.erase(forgery);
    }

    void note_replies() {
        for (const auto& [user, reply] : std::exchange(world_.replies, {})) {
            unanswered_.erase(reply.number);
            // The guest's jobs run as bob, and a forged job may have any owner.
            if (scene_ == Scene::forgery || user == "root" || user == "ada") continue;
            expect(encode(reply).find(secret_of("ada")) == std::string::npos,
                   "nobody sees another's program");
        }
    }

    Scene scene_;
    World world_;
    std::list<Forgery> forgeries_;
    std::uint64_t calls_ = 0;
    std::set<std::uint64_t> unanswered_;
};

/// If the world refused every job, no play would break a promise.
bool can_run_jobs() {
    log::open("daemons.log");
    World world{true};
    auto job = std::get<SubmitCall>(*sample_call(World::guest, "submit"));
    for (const char* site : {"local", "member"}) {
        job.key = job.spec.site = site;
        world.call(World::guest, {.kind = FrameKind::call, .body = job});
    }
    for (int second = 0; second < 5; ++second) world.run_for(1s);
    world.call(World::guest, {.kind = FrameKind::call, .body = JobsCall{.all = true}});
    world.run_for(1s);
    const std::vector<Job>& jobs = std::get<JobsReply>(world.replies.back().second.body).jobs;
    return std::ranges::count(jobs, JobState::completed, &Job::state) == 2;
}

}  // namespace

const std::map<std::string, Body>& forgeable() {
    static const std::map<std::string, Body> kinds{
        {"nodeReport", NodeReport{}}, {"siteReport", SiteReport{}}, {"quoteReply", QuoteReply{}}};
    return kinds;
}

void perform(std::string_view play, Scene scene) {
    static const bool is_alive = can_run_jobs();
    expect(is_alive, "the world runs sound jobs");
    if (play.find(secret_of("")) != std::string_view::npos) return;
    Staging staging{scene};
    std::vector<std::string_view> steps = split(play, '\n');
    steps.resize(std::min(steps.size(), most_steps));
    for (const std::string_view step : steps) staging.take_step(split(step, ' '));
    staging.finish();
}

}  // namespace tercet::fuzz
