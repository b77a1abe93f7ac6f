#include "broker/broker_store.h"

#include <algorithm>

#include "bus/frame.h"
#include "common/store/codec.h"

namespace tercet {

BrokerStore::BrokerStore(Database& database) : database_(database), jobs_(database) {
    if (database_.read("SELECT 1 FROM membership").next()) number_changes();
}

SiteRecord BrokerStore::site(const std::string& name) const {
    SiteRecord record{{}, name};
    if (Rows row = database_.read(
            "SELECT issued, applied, mirrored, first_free_id FROM sites WHERE name = ?", name);
        row.next())
        record = {{row.number(0), row.number(1), row.number(2), JobId{row.number(3)}}, name};
    if (Rows row = database_.read("SELECT record FROM offers WHERE site = ?", name); row.next())
        record.offer = decode<SiteOffer>(row.bytes(0));
    return record;
}

void BrokerStore::forget_site(const std::string& name) {
    database_.write("DELETE FROM sites WHERE name = ?", name);
    database_.write("DELETE FROM offers WHERE site = ?", name);
    database_.write("DELETE FROM directives WHERE site = ?", name);
}

void BrokerStore::number_changes() {
    revision_ = jobs_.last_revision();
}

void BrokerStore::add_submission(const Submission& job) {
    jobs_.add(job);
    // The whole stands for these, so that a try that failed does not count against its owner.
    if (job.spec.lineage.workflow != JobId{} || job.is_transfer()) return;
    database_.write("INSERT OR IGNORE INTO owners VALUES (?, ?, ?)", job.owner.uid, job.id,
                    job.span().count);
}

void BrokerStore::record(BrokerOutbox& out) {
    for (const auto& [site, directive] : std::exchange(out.directives, {})) {
        if (directive.submission) {
            add_submission(*directive.submission);
            database_.write("INSERT INTO directives VALUES (?, ?, ?, NULL)", site, directive.number,
                            directive.submission->id);
        } else {
            database_.write("INSERT INTO directives VALUES (?, ?, NULL, ?)", site, directive.number,
                            encode(directive.control.value()));
        }
    }
    for (const Job& job : std::exchange(out.jobs, {})) {
        const bool is_news =
            revision_ && (job.id().value() < ids_per_issuer || is_final(job.state));
        jobs_.overlay(job, is_news ? &*revision_ : nullptr);
    }
    for (const auto& [name, offer] : std::exchange(out.offers, {}))
        database_.write("INSERT OR REPLACE INTO offers VALUES (?, ?)", name, encode(offer));
    for (const auto& [name, site] : std::exchange(out.sites, {})) {
        database_.write("INSERT OR REPLACE INTO sites VALUES (?, ?, ?, ?, ?)", name, site.issued,
                        site.applied, site.mirrored, site.first_free_id);
        database_.write("DELETE FROM directives WHERE site = ? AND number <= ?", name,
                        site.applied);
    }
}

void BrokerStore::place(JobId submission, const SiteChoice& choice, const JobSpec& original) {
    database_.write("INSERT OR REPLACE INTO placements VALUES (?, ?, ?, 0)", submission,
                    encode(choice), encode(Submission{.spec = original}));
    jobs_.hold(submission, original.program);
    // Their directives' numbers were another site's.
    if (!choice.left.empty())
        database_.write("UPDATE updates SET directive = 0 WHERE submission = ?", submission);
}

void BrokerStore::void_directive(const std::string& site, std::uint64_t number) {
    database_.write(
        "UPDATE directives SET submission = NULL, control = ? WHERE site = ? AND number = ?",
        encode(Control{.verb = Verb::reinstate}), site, number);
}

void BrokerStore::note_order(JobId submission) {
    database_.write("UPDATE placements SET is_ordered = 1 WHERE submission = ?", submission);
}

std::optional<BrokerStore::Placement> BrokerStore::placement_of(JobId submission) const {
    Rows row = database_.read(
        "SELECT choice, original, is_ordered FROM placements WHERE submission = ?", submission);
    if (!row.next()) return std::nullopt;
    return Placement{decode<SiteChoice>(row.bytes(0)), decode<Submission>(row.bytes(1)).spec,
                     row.number(2) != 0};
}

void BrokerStore::add_batch_id(const std::string& site, const Job& job) {
    database_.write("INSERT OR IGNORE INTO batch_ids VALUES (?, ?, ?)", job.batch_id, site,
                    job.id());
}

void BrokerStore::add_members_job(const Submission& submission, const Job& job) {
    database_.write("INSERT OR REPLACE INTO members_jobs VALUES (?, ?, ?)", job.id(),
                    encode(submission), encode(job));
}

void BrokerStore::add_key(const std::string& key, JobId submission) {
    database_.write("INSERT INTO keys VALUES (?, ?)", key, submission);
}

std::optional<Submission> BrokerStore::submission_with_key(const std::string& key) const {
    Rows row = database_.read("SELECT submission FROM keys WHERE key = ?", key);
    return row.next() ? jobs_.submission_of(JobId{row.number(0)}) : std::nullopt;
}

void BrokerStore::add_update(const std::string& key, const Update& update) {
    database_.write("INSERT INTO updates VALUES (?, ?, ?, ?)", key, update.submission,
                    update.edition, update.directive);
}

std::optional<BrokerStore::Update> BrokerStore::update_with_key(const std::string& key) const {
    Rows row =
        database_.read("SELECT submission, edition, directive FROM updates WHERE key = ?", key);
    if (!row.next()) return std::nullopt;
    return Update{JobId{row.number(0)}, static_cast<std::uint32_t>(row.number(1)), row.number(2)};
}

bool BrokerStore::has_update_under_way(const Submission& job) const {
    return database_
        .read(
            "SELECT 1 FROM updates WHERE submission = ? AND "
            "directive > (SELECT applied FROM sites WHERE name = ?)",
            job.id, job.site)
        .next();
}

Submission BrokerStore::for_site(Submission job) const {
    if (job.grid_user.empty()) return job;
    if (const auto placement = placement_of(job.id))
        job.owner = placement->choice.runs_as.value_or(job.owner);
    return job;
}

bool BrokerStore::is_on_its_way(JobId submission) const {
    return database_.read("SELECT 1 FROM directives WHERE submission = ?", submission).next();
}

std::vector<SiteOrders> BrokerStore::orders(const BrokerOutbox::Dispatch& dispatch) const {
    const SiteOrders blank{.mirrored = dispatch.mirrored,
                           .issued = dispatch.issued,
                           .wants_status = dispatch.wants_status,
                           .number = dispatch.number,
                           .epoch = dispatch.epoch};
    std::vector<SiteOrders> parts{blank};
    std::vector<Digest> sent{Digest{}};
    std::size_t bytes = 0;

    Rows rows = database_.read(
        "SELECT number, submission, control FROM directives "
        "WHERE site = ? AND number > ? AND number <= ? ORDER BY number",
        dispatch.site, dispatch.after, dispatch.through);
    while (rows.next()) {
        if (bytes >= full_frame_bytes) {
            parts.push_back(blank);
            bytes = 0;
        }
        Directive& directive = parts.back().directives.emplace_back(Directive{rows.number(0)});
        if (!rows.bytes(2).empty()) {
            directive.control = decode<Control>(rows.bytes(2));
            if (auto& revised = directive.control->revised) revised = for_site(*revised);
            bytes += rows.bytes(2).size();
            continue;
        }
        directive.submission = for_site(jobs_.submission_of(JobId{rows.number(1)}).value());
        const Program& program = directive.submission->spec.program;
        bytes += bytes_in(directive.submission->spec) + 2 * directive.submission->dependency.size();
        for (const Digest& digest : {program.script, program.environment}) {
            if (std::ranges::find(sent, digest) != sent.end()) continue;
            sent.push_back(digest);
            bytes += parts.back().contents.emplace_back(jobs_.content(digest)).bytes.size();
        }
    }
    parts.back().sync = dispatch.sync;
    return parts;
}

}  // namespace tercet
