// The side of messages.capnp that travels in frames.
#include "bus/frame.h"
#include "bus/part_mapping.h"

namespace tercet::mapping {

TERCET_MAPPING(JobName) {
    TERCET_FIELD(id, Id);
    TERCET_FIELD(index, Index);
}

TERCET_MAPPING(Content) {
    TERCET_FIELD(digest, Digest);
    TERCET_FIELD(bytes, Bytes);
}

TERCET_MAPPING(Verdict) {
    TERCET_FIELD(label, Label);
    TERCET_FIELD(effect, Effect);
    TERCET_FIELD(message, Message);
}

TERCET_MAPPING(NodeLoad) {
    TERCET_FIELD(free, Free);
    TERCET_FIELD(reclaimable, Reclaimable);
    TERCET_FIELD(free_memory, FreeMemory);
    TERCET_FIELD(running_jobs, RunningJobs);
    TERCET_FIELD(underused, Underused);
}

TERCET_MAPPING(Refusal) {
    TERCET_FIELD(is_input_error, IsInputError);
    TERCET_FIELD(message, Message);
    TERCET_FIELD(option, Option);
    TERCET_FIELD(is_for_now, IsForNow);
}

TERCET_MAPPING(SubmitCall) {
    TERCET_FIELD(key, Key);
    TERCET_FIELD(spec, Spec);
    TERCET_FIELD(script, Script);
    TERCET_FIELD(environment, Environment);
    TERCET_FIELD(dry_run, DryRun);
    TERCET_FIELD(workflow, Workflow);
    TERCET_FIELD(contents, Contents);
}

TERCET_MAPPING(SubmitReply) {
    TERCET_FIELD(submission, Submission);
    TERCET_FIELD(choice, Choice);
    TERCET_FIELD(idle_options, IdleOptions);
}

TERCET_MAPPING(ControlCall) {
    TERCET_FIELD(verb, Verb);
    TERCET_FIELD(names, Names);
    TERCET_FIELD(cores_per_task, CoresPerTask);
    TERCET_FIELD(signalling, Signalling);
}

TERCET_MAPPING(StepCall) {
    TERCET_FIELD(account, Account);
}

TERCET_MAPPING(ControlReply) {
    TERCET_FIELD(verdicts, Verdicts);
}

TERCET_MAPPING(JobsCall) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(pid, Pid);
    TERCET_FIELD(all, All);
    TERCET_FIELD(from, From);
    TERCET_FIELD(started, Started);
    TERCET_FIELD(batch_id, BatchId);
    TERCET_FIELD(site, Site);
    TERCET_FIELD(of_members, OfMembers);
    TERCET_FIELD(latest, Latest);
    TERCET_FIELD(with_steps, WithSteps);
    TERCET_FIELD(with_accounts, WithAccounts);
    TERCET_FIELD(takes_captions, TakesCaptions);
}

TERCET_MAPPING(Caption) {
    TERCET_FIELD(id, Id);
    TERCET_FIELD(name, Name);
    TERCET_FIELD(user, User);
    TERCET_FIELD(site, Site);
}

TERCET_MAPPING(StepStatus) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(segment, Segment);
    TERCET_FIELD(state, State);
    TERCET_FIELD(reason, Reason);
    TERCET_FIELD(site, Site);
    TERCET_FIELD(jobs, Jobs);
    TERCET_FIELD(after, After);
    TERCET_FIELD(start_time, StartTime);
    TERCET_FIELD(end_time, EndTime);
    TERCET_FIELD(is_nested, IsNested);
}

TERCET_MAPPING(JobsReply) {
    TERCET_FIELD(submissions, Submissions);
    TERCET_FIELD(jobs, Jobs);
    TERCET_FIELD(next, Next);
    TERCET_FIELD(tally, Tally);
    TERCET_FIELD(silent_sites, SilentSites);
    TERCET_FIELD(choice, Choice);
    TERCET_FIELD(steps, Steps);
    TERCET_FIELD(accounts, Accounts);
    TERCET_FIELD(captions, Captions);
}

TERCET_MAPPING(WaitCall) {
    TERCET_FIELD(names, Names);
    TERCET_FIELD(patience, Patience);
}

TERCET_MAPPING(WaitReply) {
    TERCET_FIELD(done, Done);
    TERCET_FIELD(tally, Tally);
    TERCET_FIELD(unsuccessful, Unsuccessful);
}

TERCET_MAPPING(SyncCall) {}

TERCET_MAPPING(SyncReply) {
    TERCET_FIELD(silent_sites, SilentSites);
}

TERCET_MAPPING(NodesCall) {}

TERCET_MAPPING(NodeStatus) {
    TERCET_FIELD(shape, Shape);
    TERCET_FIELD(up, Up);
    TERCET_FIELD(agent_pid, AgentPid);
    TERCET_FIELD(cpus, Cpus);
    TERCET_FIELD(load, Load);
    TERCET_FIELD(jobs, Jobs);
    TERCET_FIELD(drained_because, DrainedBecause);
    TERCET_FIELD(is_suspect, IsSuspect);
    TERCET_FIELD(has_cgroups, HasCgroups);
    TERCET_FIELD(free_devices, FreeDevices);
}

TERCET_MAPPING(NodesReply) {
    TERCET_FIELD(site, Site);
    TERCET_FIELD(policy, Policy);
    TERCET_FIELD(nodes, Nodes);
}

TERCET_MAPPING(ClearCall) {}

TERCET_MAPPING(ThreadReport) {
    TERCET_FIELD(epoch, Epoch);
    TERCET_FIELD(blocks, Blocks);
    TERCET_FIELD(owed, Owed);
}

TERCET_MAPPING(ThreadReceipt) {
    TERCET_FIELD(blocks, Blocks);
}

TERCET_MAPPING(ThreadQuery) {
    TERCET_FIELD(from, From);
    TERCET_FIELD(end, End);
    TERCET_FIELD(until, Until);
}

TERCET_MAPPING(TraceCall) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(from, From);
    TERCET_FIELD(threads, Threads);
}

TERCET_MAPPING(JobHistory) {
    TERCET_FIELD(job, Job);
    TERCET_FIELD(events, Events);
}

TERCET_MAPPING(TraceReply) {
    TERCET_FIELD(submissions, Submissions);
    TERCET_FIELD(histories, Histories);
    TERCET_FIELD(next, Next);
    TERCET_FIELD(blocks, Blocks);
    TERCET_FIELD(next_block, NextBlock);
    TERCET_FIELD(awaits_blocks, AwaitsBlocks);
}

TERCET_MAPPING(Factor) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(minutes, Minutes);
    TERCET_FIELD(basis, Basis);
}

TERCET_MAPPING(Prospect) {
    TERCET_FIELD(job, Job);
    TERCET_FIELD(cause, Cause);
    TERCET_FIELD(reason, Reason);
    TERCET_FIELD(ahead, Ahead);
    TERCET_FIELD(start, Start);
    TERCET_FIELD(has_reservation, HasReservation);
    TERCET_FIELD(is_rough, IsRough);
    TERCET_FIELD(node, Node);
    TERCET_FIELD(run_time, RunTime);
    TERCET_FIELD(waits_for, WaitsFor);
    TERCET_FIELD(priority, Priority);
}

TERCET_MAPPING(WhyCall) {
    TERCET_FIELD(jobs, Jobs);
}

TERCET_MAPPING(WhyReply) {
    TERCET_FIELD(prospects, Prospects);
}

TERCET_MAPPING(Question) {
    TERCET_FIELD(method, Method);
    TERCET_FIELD(confidence, Confidence);
}

TERCET_MAPPING(Estimate) {
    TERCET_FIELD(value, Value);
    TERCET_FIELD(low, Low);
    TERCET_FIELD(high, High);
    TERCET_FIELD(deviation, Deviation);
    TERCET_FIELD(band, Band);
    TERCET_FIELD(band_probability, BandProbability);
    TERCET_FIELD(method, Method);
    TERCET_FIELD(runs, Runs);
}

TERCET_MAPPING(Prediction) {
    TERCET_FIELD(cores, Cores);
    TERCET_FIELD(wall_time, WallTime);
    TERCET_FIELD(user_time, UserTime);
    TERCET_FIELD(system_time, SystemTime);
    TERCET_FIELD(memory, Memory);
    TERCET_FIELD(speedup, Speedup);
    TERCET_FIELD(scaling, Scaling);
}

TERCET_MAPPING(PredictCall) {
    TERCET_FIELD(submission, Submission);
    TERCET_FIELD(question, Question);
}

TERCET_MAPPING(PredictReply) {
    TERCET_FIELD(prediction, Prediction);
}

TERCET_MAPPING(LoggedJob) {
    TERCET_FIELD(id, Id);
    TERCET_FIELD(user, User);
    TERCET_FIELD(group, Group);
    TERCET_FIELD(name, Name);
    TERCET_FIELD(queue, Queue);
    TERCET_FIELD(submitted, Submitted);
    TERCET_FIELD(wait, Wait);
    TERCET_FIELD(run, Run);
    TERCET_FIELD(limit, Limit);
    TERCET_FIELD(cores, Cores);
    TERCET_FIELD(user_time, UserTime);
    TERCET_FIELD(system_time, SystemTime);
    TERCET_FIELD(memory, Memory);
    TERCET_FIELD(broke_off, BrokeOff);
}

TERCET_MAPPING(PrimeCall) {
    TERCET_FIELD(jobs, Jobs);
}

TERCET_MAPPING(PrimeReply) {
    TERCET_FIELD(learned, Learned);
}

TERCET_MAPPING(AdminCall) {
    TERCET_FIELD(omits_hosts, OmitsHosts);
    TERCET_FIELD(verb, Verb);
    TERCET_FIELD(names, Names);
    TERCET_FIELD(enrolment, Enrolment);
    TERCET_FIELD(reason, Reason);
}

TERCET_MAPPING(EnrolledHost) {
    TERCET_FIELD(enrolment, Enrolment);
    TERCET_FIELD(is_joined, IsJoined);
}

TERCET_MAPPING(AdminReply) {
    TERCET_FIELD(hosts, Hosts);
    TERCET_FIELD(address, Address);
    TERCET_FIELD(site_key, SiteKey);
}

TERCET_MAPPING(JoinedCall) {}

TERCET_MAPPING(JoinedReply) {
    TERCET_FIELD(is_joined, IsJoined);
}

TERCET_MAPPING(UpdateCall) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(spec, Spec);
    TERCET_FIELD(options, Options);
    TERCET_FIELD(throttle, Throttle);
    TERCET_FIELD(key, Key);
}

TERCET_MAPPING(RulesCall) {}

TERCET_MAPPING(ClassStatus) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(is_level, IsLevel);
    TERCET_FIELD(size, Size);
    TERCET_FIELD(max_time, MaxTime);
    TERCET_FIELD(priority, Priority);
    TERCET_FIELD(remarks, Remarks);
    TERCET_FIELD(running, Running);
    TERCET_FIELD(waiting, Waiting);
    TERCET_FIELD(cores, Cores);
}

TERCET_MAPPING(AccountStatus) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(has_grants, HasGrants);
    TERCET_FIELD(granted, Granted);
    TERCET_FIELD(balance, Balance);
    TERCET_FIELD(charged, Charged);
    TERCET_FIELD(expires, Expires);
}

TERCET_MAPPING(ShareStatus) {
    TERCET_FIELD(kind, Kind);
    TERCET_FIELD(name, Name);
    TERCET_FIELD(usage, Usage);
    TERCET_FIELD(target, Target);
    TERCET_FIELD(minutes, Minutes);
}

TERCET_MAPPING(ReservationStatus) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(from, From);
    TERCET_FIELD(until, Until);
    TERCET_FIELD(is_active, IsActive);
    TERCET_FIELD(cores, Cores);
    TERCET_FIELD(nodes, Nodes);
    TERCET_FIELD(access, Access);
    TERCET_FIELD(intruders, Intruders);
}

TERCET_MAPPING(RulesReply) {
    TERCET_FIELD(classes, Classes);
    TERCET_FIELD(limits, Limits);
    TERCET_FIELD(accounts, Accounts);
    TERCET_FIELD(shares, Shares);
    TERCET_FIELD(reservations, Reservations);
}

TERCET_MAPPING(DiagCall) {
    TERCET_FIELD(is_for_broker, IsForBroker);
}

TERCET_MAPPING(PhaseTime) {
    TERCET_FIELD(phase, Phase);
    TERCET_FIELD(time, Time);
}

TERCET_MAPPING(CallerLoad) {
    TERCET_FIELD(user, User);
    TERCET_FIELD(call, Call);
    TERCET_FIELD(calls, Calls);
    TERCET_FIELD(time, Time);
}

TERCET_MAPPING(DiagPeriod) {
    TERCET_FIELD(length, Length);
    TERCET_FIELD(passes, Passes);
    TERCET_FIELD(longest_pass, LongestPass);
    TERCET_FIELD(phases, Phases);
    TERCET_FIELD(callers, Callers);
}

TERCET_MAPPING(DiagReply) {
    TERCET_FIELD(uptime, Uptime);
    TERCET_FIELD(last_pass, LastPass);
    TERCET_FIELD(five_minutes, FiveMinutes);
    TERCET_FIELD(day, Day);
}

TERCET_MAPPING(ReloadCall) {
    TERCET_FIELD(is_for_broker, IsForBroker);
}

TERCET_MAPPING(ReloadReply) {
    TERCET_FIELD(needs_restart, NeedsRestart);
}

TERCET_MAPPING(Directive) {
    TERCET_FIELD(number, Number);
    TERCET_FIELD(submission, Submission);
    TERCET_FIELD(control, Control);
}

TERCET_MAPPING(SiteStatus) {
    TERCET_FIELD(kind, Kind);
    TERCET_FIELD(policy, Policy);
    TERCET_FIELD(nodes_up, NodesUp);
    TERCET_FIELD(cores, Cores);
    TERCET_FIELD(free, Free);
    TERCET_FIELD(reclaimable, Reclaimable);
    TERCET_FIELD(underused, Underused);
    TERCET_FIELD(multiprogramming_level, MultiprogrammingLevel);
    TERCET_FIELD(running, Running);
    TERCET_FIELD(pending, Pending);
    TERCET_FIELD(cores_wanted, CoresWanted);
    TERCET_FIELD(speedup, Speedup);
    TERCET_FIELD(efficiency, Efficiency);
    TERCET_FIELD(wait_for_one, WaitForOne);
    TERCET_FIELD(wait_for_all, WaitForAll);
}

TERCET_MAPPING(SiteOrders) {
    TERCET_FIELD(mirrored, Mirrored);
    TERCET_FIELD(directives, Directives);
    TERCET_FIELD(contents, Contents);
    TERCET_FIELD(sync, Sync);
    TERCET_FIELD(issued, Issued);
    TERCET_FIELD(wants_status, WantsStatus);
    TERCET_FIELD(number, Number);
    TERCET_FIELD(epoch, Epoch);
}

TERCET_MAPPING(Ruling) {
    TERCET_FIELD(directive, Directive);
    TERCET_FIELD(verdict, Verdict);
}

TERCET_MAPPING(SiteReport) {
    TERCET_FIELD(offer, Offer);
    TERCET_FIELD(applied, Applied);
    TERCET_FIELD(jobs, Jobs);
    TERCET_FIELD(revision, Revision);
    TERCET_FIELD(rulings, Rulings);
    TERCET_FIELD(synced, Synced);
    TERCET_FIELD(revised, Revised);
    TERCET_FIELD(status, Status);
    TERCET_FIELD(first_free_id, FirstFreeId);
    TERCET_FIELD(is_stalled, IsStalled);
}

TERCET_MAPPING(Demand) {
    TERCET_FIELD(least, Least);
    TERCET_FIELD(most, Most);
}

TERCET_MAPPING(Launch) {
    TERCET_FIELD(attempt, Attempt);
    TERCET_FIELD(submission, Submission);
    TERCET_FIELD(geometry, Geometry);
    TERCET_FIELD(demand, Demand);
    TERCET_FIELD(kill_grace, KillGrace);
    TERCET_FIELD(contents, Contents);
    TERCET_FIELD(expected, Expected);
    TERCET_FIELD(devices, Devices);
    TERCET_FIELD(lease, Lease);
    TERCET_FIELD(parts, Parts);
    TERCET_FIELD(part, Part);
    TERCET_FIELD(may_wait, MayWait);
}

TERCET_MAPPING(Resize) {
    TERCET_FIELD(attempt, Attempt);
    TERCET_FIELD(demand, Demand);
    TERCET_FIELD(suspended, Suspended);
    TERCET_FIELD(elsewhere, Elsewhere);
}

TERCET_MAPPING(Clearance) {
    TERCET_FIELD(attempt, Attempt);
    TERCET_FIELD(ports, Ports);
}

TERCET_MAPPING(HouseRules) {
    TERCET_FIELD(sharing, Sharing);
}

TERCET_MAPPING(SignalOrder) {
    TERCET_FIELD(attempt, Attempt);
    TERCET_FIELD(signalling, Signalling);
}

TERCET_MAPPING(NodeOrders) {
    TERCET_FIELD(forgets, Forgets);
    TERCET_FIELD(resizes, Resizes);
    TERCET_FIELD(launches, Launches);
    TERCET_FIELD(cancels, Cancels);
    TERCET_FIELD(clearances, Clearances);
    TERCET_FIELD(probe, Probe);
    TERCET_FIELD(rules, Rules);
    TERCET_FIELD(warnings, Warnings);
    TERCET_FIELD(signals, Signals);
}

TERCET_MAPPING(AttemptStatus) {
    TERCET_FIELD(attempt, Attempt);
    TERCET_FIELD(changed, Changed);
    TERCET_FIELD(start_time, StartTime);
    TERCET_FIELD(deadline, Deadline);
    TERCET_FIELD(cores, Cores);
    TERCET_FIELD(cpus, Cpus);
    TERCET_FIELD(processes, Processes);
    TERCET_FIELD(fixed_because, FixedBecause);
    TERCET_FIELD(outcome, Outcome);
    TERCET_FIELD(performance, Performance);
    TERCET_FIELD(suspended, Suspended);
    TERCET_FIELD(is_ready, IsReady);
    TERCET_FIELD(port, Port);
    TERCET_FIELD(resized_because, ResizedBecause);
}

TERCET_MAPPING(NodeIdentity) {
    TERCET_FIELD(shape, Shape);
    TERCET_FIELD(cpus, Cpus);
    TERCET_FIELD(boot, Boot);
    TERCET_FIELD(agent_pid, AgentPid);
    TERCET_FIELD(address, Address);
    TERCET_FIELD(has_cgroups, HasCgroups);
}

TERCET_MAPPING(Checkup) {
    TERCET_FIELD(trouble, Trouble);
    TERCET_FIELD(was_ordered, WasOrdered);
}

TERCET_MAPPING(NodeReport) {
    TERCET_FIELD(identity, Identity);
    TERCET_FIELD(load, Load);
    TERCET_FIELD(orders_seen, OrdersSeen);
    TERCET_FIELD(attempts, Attempts);
    TERCET_FIELD(declined, Declined);
    TERCET_FIELD(checkup, Checkup);
    TERCET_FIELD(epoch, Epoch);
}

TERCET_MAPPING(Quote) {
    TERCET_FIELD(refusal, Refusal);
    TERCET_FIELD(option, Option);
    TERCET_FIELD(wait, Wait);
    TERCET_FIELD(has_reservation, HasReservation);
    TERCET_FIELD(cores, Cores);
    TERCET_FIELD(run_time, RunTime);
    TERCET_FIELD(evidence, Evidence);
    TERCET_FIELD(scaling, Scaling);
    TERCET_FIELD(geometry, Geometry);
    TERCET_FIELD(limits, Limits);
    TERCET_FIELD(terms, Terms);
}

TERCET_MAPPING(QuoteCall) {
    TERCET_FIELD(jobs, Jobs);
}

TERCET_MAPPING(QuoteReply) {
    TERCET_FIELD(status, Status);
    TERCET_FIELD(quotes, Quotes);
}

TERCET_MAPPING(SitesCall) {
    TERCET_FIELD(wants_status, WantsStatus);
}

TERCET_MAPPING(SiteListing) {
    TERCET_FIELD(name, Name);
    TERCET_FIELD(number, Number);
    TERCET_FIELD(is_up, IsUp);
    TERCET_FIELD(offer, Offer);
    TERCET_FIELD(status, Status);
    TERCET_FIELD(trouble, Trouble);
}

TERCET_MAPPING(SitesReply) {
    TERCET_FIELD(selection, Selection);
    TERCET_FIELD(sites, Sites);
}

TERCET_MAPPING(GridCall) {
    TERCET_FIELD(verb, Verb);
    TERCET_FIELD(name, Name);
    TERCET_FIELD(key, Key);
    TERCET_FIELD(lifetime, Lifetime);
    TERCET_FIELD(renewable_for, RenewableFor);
    TERCET_FIELD(number, Number);
}

TERCET_MAPPING(GridReply) {
    TERCET_FIELD(address, Address);
    TERCET_FIELD(broker_key, BrokerKey);
    TERCET_FIELD(members, Members);
    TERCET_FIELD(credentials, Credentials);
}

TERCET_MAPPING(Session) {
    TERCET_FIELD(lower, Lower);
    TERCET_FIELD(upper, Upper);
}

TERCET_MAPPING(Frame) {
    TERCET_FIELD(version, Version);
    TERCET_FIELD(kind, Kind);
    TERCET_FIELD(peer, Peer);
    TERCET_FIELD(session, Session);
    TERCET_FIELD(number, Number);
    TERCET_CHOICE(body, Refusal);
    TERCET_CHOICE(body, SubmitCall);
    TERCET_CHOICE(body, SubmitReply);
    TERCET_CHOICE(body, ControlCall);
    TERCET_CHOICE(body, ControlReply);
    TERCET_CHOICE(body, JobsCall);
    TERCET_CHOICE(body, JobsReply);
    TERCET_CHOICE(body, WaitCall);
    TERCET_CHOICE(body, WaitReply);
    TERCET_CHOICE(body, SyncCall);
    TERCET_CHOICE(body, SyncReply);
    TERCET_CHOICE(body, NodesCall);
    TERCET_CHOICE(body, NodesReply);
    TERCET_CHOICE(body, TraceCall);
    TERCET_CHOICE(body, TraceReply);
    TERCET_CHOICE(body, SiteOrders);
    TERCET_CHOICE(body, SiteReport);
    TERCET_CHOICE(body, NodeOrders);
    TERCET_CHOICE(body, NodeReport);
    TERCET_CHOICE(body, ClearCall);
    TERCET_CHOICE(body, WhyCall);
    TERCET_CHOICE(body, WhyReply);
    TERCET_CHOICE(body, PredictCall);
    TERCET_CHOICE(body, PredictReply);
    TERCET_CHOICE(body, PrimeCall);
    TERCET_CHOICE(body, PrimeReply);
    TERCET_CHOICE(body, AdminCall);
    TERCET_CHOICE(body, AdminReply);
    TERCET_CHOICE(body, JoinedCall);
    TERCET_CHOICE(body, JoinedReply);
    TERCET_CHOICE(body, UpdateCall);
    TERCET_CHOICE(body, RulesCall);
    TERCET_CHOICE(body, RulesReply);
    TERCET_CHOICE(body, DiagCall);
    TERCET_CHOICE(body, DiagReply);
    TERCET_CHOICE(body, ReloadCall);
    TERCET_CHOICE(body, ReloadReply);
    TERCET_CHOICE(body, QuoteCall);
    TERCET_CHOICE(body, QuoteReply);
    TERCET_CHOICE(body, SitesCall);
    TERCET_CHOICE(body, SitesReply);
    TERCET_CHOICE(body, GridCall);
    TERCET_CHOICE(body, GridReply);
    TERCET_CHOICE(body, ThreadReport);
    TERCET_CHOICE(body, ThreadReceipt);
    TERCET_CHOICE(body, StepCall);
    TERCET_FIELD(stamp, Stamp);
    TERCET_FIELD(echo, Echo);
    TERCET_FIELD(voucher, Voucher);
    TERCET_FIELD(path, Path);
    TERCET_FIELD(site, Site);
}

}  // namespace tercet::mapping

namespace tercet {

TERCET_CODEC(Frame);

}  // namespace tercet
