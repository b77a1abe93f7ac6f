# What travels between Tercet's processes. The C++ structs of the same names explain the fields, and
# records.capnp gives the conventions.
@0xf8458196a7e7874b;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("tercet::wire");

using Records = import "/common/store/records.capnp";

struct JobName {
  id @0 :UInt64;
  index @1 :Int64 = -1;
}

struct Content {
  digest @0 :Data;
  bytes @1 :Data;
}

enum Effect {
  done @0;
  deferred @1;
  refused @2;
  invalid @3;
}

struct Verdict {
  label @0 :Text;
  effect @1 :Effect;
  message @2 :Data;
}

struct NodeLoad {
  free @0 :Int32;
  reclaimable @1 :Int32;
  freeMemory @2 :Int64;
  runningJobs @3 :Int32;
  underused @4 :Int32;
}

# Calls and replies

struct Refusal {
  isInputError @0 :Bool;
  message @1 :Data;
  option @2 :Text;
  isForNow @3 :Bool;
}

struct SubmitCall {
  key @0 :Data;
  spec @1 :Records.JobSpec;
  script @2 :Data;
  environment @3 :Data;
  dryRun @4 :Bool;
  workflow @5 :Records.Workflow;
  contents @6 :List(Content);
}

struct SubmitReply {
  submission @0 :Records.Submission;
  choice @1 :Records.SiteChoice;
  idleOptions @2 :List(Text);
}

struct ControlCall {
  verb @0 :Records.Verb;
  names @1 :List(JobName);
  coresPerTask @2 :Records.CoreRange;
  signalling @3 :Records.Signalling;
}

struct StepCall {
  account @0 :Records.StepAccount;
}

struct ControlReply {
  verdicts @0 :List(Verdict);
}

struct JobsCall {
  name @0 :JobName;
  pid @1 :Int32 = -1;
  all @2 :Bool;
  from @3 :UInt64;
  started @4 :Bool;
  batchId @5 :Data;
  site @6 :Data;
  ofMembers @7 :Bool;
  withSteps @8 :Bool;
  latest @9 :UInt32;
  withAccounts @10 :Bool;
  takesCaptions @11 :Bool;
}

struct Caption {
  id @0 :UInt64;
  name @1 :Data;
  user @2 :Data;
  site @3 :Data;
}

struct StepStatus {
  name @0 :Data;
  segment @1 :UInt32;
  state @2 :Records.JobState;
  reason @3 :Data;
  site @4 :Data;
  jobs @5 :List(UInt64);
  after @6 :List(Data);
  startTime @7 :Int64 = -1;
  endTime @8 :Int64 = -1;
  isNested @9 :Bool;
}

struct JobsReply {
  submissions @0 :List(Records.Submission);
  jobs @1 :List(Records.Job);
  next @2 :Int64 = -1;
  tally @3 :List(UInt64);
  silentSites @4 :List(Text);
  choice @5 :Records.SiteChoice;
  steps @6 :List(StepStatus);
  accounts @7 :List(Records.StepAccount);
  captions @8 :List(Caption);
}

struct WaitCall {
  names @0 :List(JobName);
  patience @1 :Int64;
}

struct WaitReply {
  done @0 :Bool;
  tally @1 :List(UInt64);
  unsuccessful @2 :JobsReply;
}

struct SyncCall {}

struct SyncReply {
  silentSites @0 :List(Text);
}

struct NodesCall {}

struct NodeStatus {
  shape @0 :Records.NodeShape;
  up @1 :Bool;
  agentPid @2 :Int32;
  cpus @3 :List(UInt32);
  load @4 :NodeLoad;
  jobs @5 :List(UInt64);
  drainedBecause @6 :Data;
  isSuspect @7 :Bool;
  hasCgroups @8 :Bool;
  freeDevices @9 :List(Records.Devices);
}

struct NodesReply {
  site @0 :Text;
  policy @1 :Text;
  nodes @2 :List(NodeStatus);
}

struct ClearCall {}

enum ThreadSource {
  samples @0;
  switches @1;
}

struct BlockId {
  attempt @0 :Records.AttemptId;
  node @1 :Data;
  number @2 :UInt32;
}

struct ThreadBlock {
  id @0 :BlockId;
  source @1 :ThreadSource;
  resolution @2 :Int64;
  from @3 :Int64;
  until @4 :Int64;
  clockOffset @5 :Int64;
  events @6 :Data;
  count @7 :UInt64;
  dropped @8 :UInt64;
  pruned @9 :UInt64;
  unattributed @10 :Int64;
  ownCpuTime @11 :Int64;
  isLast @12 :Bool;
}

struct ThreadReport {
  epoch @0 :Int64;
  blocks @1 :List(ThreadBlock);
  owed @2 :List(Records.AttemptId);
}

struct ThreadReceipt {
  blocks @0 :List(BlockId);
}

struct ThreadQuery {
  from @0 :BlockId;
  end @1 :UInt64;
  until @2 :Int64 = -1;
}

struct TraceCall {
  name @0 :JobName;
  from @1 :UInt64;
  threads @2 :ThreadQuery;
}

struct JobHistory {
  job @0 :Records.Job;
  events @1 :List(Records.Event);
}

struct TraceReply {
  submissions @0 :List(Records.Submission);
  histories @1 :List(JobHistory);
  next @2 :Int64 = -1;
  blocks @3 :List(ThreadBlock);
  nextBlock @4 :BlockId;
  awaitsBlocks @5 :Bool;
}

enum Cause {
  started @0;
  next @1;
  held @2;
  throttled @3;
  tooLarge @4;
  nodeDown @5;
  cores @6;
  memory @7;
  reserved @8;
  behind @9;
  devices @10;
  dependency @11;
  beginTime @12;
  limit @13;
  setAside @14;
  preempting @15;
  moving @16;
  batch @17;
}

struct Factor {
  name @0 :Text;
  minutes @1 :Float64;
  basis @2 :Data;
}

struct Prospect {
  job @0 :UInt64;
  cause @1 :Cause;
  reason @2 :Data;
  ahead @3 :UInt64;
  start @4 :Int64 = -1;
  hasReservation @5 :Bool;
  isRough @6 :Bool;
  node @7 :Text;
  runTime @8 :Int64;
  waitsFor @9 :List(UInt64);
  priority @10 :List(Factor);
}

struct WhyCall {
  jobs @0 :List(UInt64);
}

struct WhyReply {
  prospects @0 :List(Prospect);
}

enum Method {
  hybrid @0;
  lastTwo @1;
  mean @2;
  median @3;
  neighbours @4;
  limit @5;
}

struct Question {
  method @0 :Method;
  confidence @1 :Float64;
}

struct Estimate {
  value @0 :Float64;
  low @1 :Float64;
  high @2 :Float64;
  deviation @3 :Float64;
  band @4 :Text;
  bandProbability @5 :Float64;
  method @6 :Method;
  runs @7 :UInt32;
}

struct Prediction {
  cores @0 :Int32;
  wallTime @1 :Estimate;
  userTime @2 :Estimate;
  systemTime @3 :Estimate;
  memory @4 :Estimate;
  speedup @5 :Estimate;
  scaling @6 :Records.ScalingCurve;
}

struct PredictCall {
  submission @0 :Records.Submission;
  question @1 :Question;
}

struct PredictReply {
  prediction @0 :Prediction;
}

struct LoggedJob {
  id @0 :Data;
  user @1 :Data;
  group @2 :Data;
  name @3 :Data;
  queue @4 :Data;
  submitted @5 :Int64;
  wait @6 :Int64;
  run @7 :Int64;
  limit @8 :Int64 = -1;
  cores @9 :Int32;
  userTime @10 :Int64 = -1;
  systemTime @11 :Int64 = -1;
  memory @12 :Int64 = -1;
  brokeOff @13 :Bool;
}

struct PrimeCall {
  jobs @0 :List(LoggedJob);
}

struct PrimeReply {
  learned @0 :UInt64;
}

enum AdminVerb {
  list @0;
  enrol @1;
  revoke @2;
  drain @3;
  resume @4;
}

struct AdminCall {
  verb @0 :AdminVerb;
  names @1 :List(Data);
  enrolment @2 :Records.Enrolment;
  reason @3 :Data;
  omitsHosts @4 :Bool;
}

struct EnrolledHost {
  enrolment @0 :Records.Enrolment;
  isJoined @1 :Bool;
}

struct AdminReply {
  hosts @0 :List(EnrolledHost);
  address @1 :Text;
  siteKey @2 :Text;
}

struct JoinedCall {}

struct JoinedReply {
  isJoined @0 :Bool;
}

struct UpdateCall {
  name @0 :JobName;
  spec @1 :Records.JobSpec;
  options @2 :List(Text);
  throttle @3 :Int64 = -1;
  key @4 :Data;
}

struct RulesCall {}

struct ClassStatus {
  name @0 :Text;
  isLevel @1 :Bool;
  size @2 :Text;
  maxTime @3 :Int64 = -1;
  priority @4 :Float64;
  remarks @5 :List(Data);
  running @6 :UInt64;
  waiting @7 :UInt64;
  cores @8 :Int32;
}

struct AccountStatus {
  name @0 :Text;
  hasGrants @1 :Bool;
  granted @2 :Float64;
  balance @3 :Float64;
  charged @4 :Float64;
  expires @5 :Int64 = -1;
}

struct ShareStatus {
  kind @0 :Text;
  name @1 :Data;
  usage @2 :Float64;
  target @3 :Float64 = -1;
  minutes @4 :Float64;
}

struct ReservationStatus {
  name @0 :Text;
  from @1 :Int64 = -1;
  until @2 :Int64 = -1;
  isActive @3 :Bool;
  cores @4 :Int32;
  nodes @5 :List(Text);
  access @6 :List(Data);
  intruders @7 :List(UInt64);
}

struct RulesReply {
  classes @0 :List(ClassStatus);
  limits @1 :List(Data);
  accounts @2 :List(AccountStatus);
  shares @3 :List(ShareStatus);
  reservations @4 :List(ReservationStatus);
}

struct DiagCall {
  isForBroker @0 :Bool;
}

struct PhaseTime {
  phase @0 :Text;
  time @1 :Int64;
}

struct CallerLoad {
  user @0 :Data;
  call @1 :Text;
  calls @2 :UInt64;
  time @3 :Int64;
}

struct DiagPeriod {
  length @0 :Int64;
  passes @1 :UInt64;
  longestPass @2 :Int64;
  phases @3 :List(PhaseTime);
  callers @4 :List(CallerLoad);
}

struct DiagReply {
  uptime @0 :Int64;
  lastPass @1 :DiagPeriod;
  fiveMinutes @2 :DiagPeriod;
  day @3 :DiagPeriod;
}

struct ReloadCall {
  isForBroker @0 :Bool;
}

struct ReloadReply {
  needsRestart @0 :List(Text);
}

# Broker and site

struct Directive {
  number @0 :UInt64;
  submission @1 :Records.Submission;
  control @2 :Records.Control;
}

struct SiteStatus {
  kind @0 :Text;
  policy @1 :Text;
  nodesUp @2 :Int32;
  cores @3 :Int32;
  free @4 :Int32;
  reclaimable @5 :Int32;
  underused @6 :Int32;
  multiprogrammingLevel @7 :Int32;
  running @8 :UInt64;
  pending @9 :UInt64;
  coresWanted @10 :UInt64;
  speedup @11 :Float64 = -1;
  efficiency @12 :Float64 = -1;
  waitForOne @13 :Int64 = -1;
  waitForAll @14 :Int64 = -1;
}

struct SiteOrders {
  mirrored @0 :UInt64;
  directives @1 :List(Directive);
  contents @2 :List(Content);
  sync @3 :UInt64;
  issued @4 :UInt64;
  wantsStatus @5 :Bool;
  number @6 :UInt32;
  epoch @7 :UInt64;
}

struct Ruling {
  directive @0 :UInt64;
  verdict @1 :Verdict;
}

struct SiteReport {
  offer @0 :Records.SiteOffer;
  applied @1 :UInt64;
  jobs @2 :List(Records.Job);
  revision @3 :UInt64;
  rulings @4 :List(Ruling);
  synced @5 :UInt64;
  revised @6 :List(Records.Submission);
  status @7 :SiteStatus;
  firstFreeId @8 :UInt64;
  isStalled @9 :Bool;
}

# Site and node

struct Demand {
  least @0 :Int32;
  most @1 :Int32;
}

struct Part {
  node @0 :Text;
  address @1 :Text;
  tasks @2 :Int32;
  guaranteed @3 :Int32;
  port @4 :UInt16;
}

struct Launch {
  attempt @0 :Records.AttemptId;
  submission @1 :Records.Submission;
  geometry @2 :Records.Geometry;
  demand @3 :Demand;
  killGrace @4 :Int64;
  contents @5 :List(Content);
  expected @6 :Records.ScalingCurve;
  devices @7 :List(Records.DeviceGrant);
  lease @8 :Int64 = -1;
  parts @9 :List(Part);
  part @10 :UInt32;
  mayWait @11 :Bool;
}

struct Resize {
  attempt @0 :Records.AttemptId;
  demand @1 :Demand;
  suspended @2 :Bool;
  elsewhere @3 :Int32;
}

struct Clearance {
  attempt @0 :Records.AttemptId;
  ports @1 :List(UInt16);
}

enum Sharing {
  fifo @0;
  equal @1;
  efficiency @2;
}

struct HouseRules {
  sharing @0 :Sharing;
}

struct SignalOrder {
  attempt @0 :Records.AttemptId;
  signalling @1 :Records.Signalling;
}

struct NodeOrders {
  forgets @0 :List(Records.AttemptId);
  resizes @1 :List(Resize);
  launches @2 :List(Launch);
  cancels @3 :List(Records.AttemptId);
  clearances @4 :List(Clearance);
  probe @5 :Bool;
  rules @6 :HouseRules;
  warnings @7 :List(Records.AttemptId);
  signals @8 :List(SignalOrder);
}

struct Checkup {
  trouble @0 :Data;
  wasOrdered @1 :Bool;
}

struct AttemptStatus {
  attempt @0 :Records.AttemptId;
  changed @1 :Int64;
  startTime @2 :Int64 = -1;
  deadline @3 :Int64 = -1;
  cores @4 :Int32;
  cpus @5 :List(UInt32);
  processes @6 :List(Records.Process);
  fixedBecause @7 :Data;
  outcome @8 :Records.Outcome;
  performance @9 :Records.Performance;
  suspended @10 :Bool;
  isReady @11 :Bool;
  port @12 :UInt16;
  resizedBecause @13 :Data;
}

struct NodeIdentity {
  shape @0 :Records.NodeShape;
  cpus @1 :List(UInt32);
  boot @2 :Text;
  agentPid @3 :Int32;
  address @4 :Text;
  hasCgroups @5 :Bool;
}

struct NodeReport {
  identity @0 :NodeIdentity;
  load @1 :NodeLoad;
  ordersSeen @2 :UInt64;
  attempts @3 :List(AttemptStatus);
  declined @4 :List(Records.AttemptId);
  checkup @5 :Checkup;
  epoch @6 :Int64 = -1;
}

# The envelope

enum FrameKind {
  probe @0;
  hello @1;
  welcome @2;
  reset @3;
  data @4;
  call @5;
  reply @6;
}

enum Evidence {
  limit @0;
  similarJobs @1;
  sameProgram @2;
}

enum Selection {
  earliestCompletion @0;
  leastLoaded @1;
  roundRobin @2;
}

enum GridVerb {
  list @0;
  enrolSite @1;
  revokeSite @2;
  issue @3;
  renew @4;
  revokeCredential @5;
}

struct Quote {
  refusal @0 :Data;
  option @1 :Text;
  wait @2 :Int64 = -1;
  hasReservation @3 :Bool;
  cores @4 :Int32;
  runTime @5 :Int64;
  evidence @6 :Evidence;
  scaling @7 :Records.ScalingCurve;
  geometry @8 :Records.Geometry;
  limits @9 :Records.Limits;
  terms @10 :Records.Terms;
}

struct QuoteCall {
  jobs @0 :List(Records.Submission);
}

struct QuoteReply {
  status @0 :SiteStatus;
  quotes @1 :List(Quote);
}

struct SitesCall {
  wantsStatus @0 :Bool;
}

struct SiteListing {
  name @0 :Text;
  number @1 :UInt32;
  isUp @2 :Bool;
  offer @3 :Records.SiteOffer;
  status @4 :SiteStatus;
  trouble @5 :Data;
}

struct SitesReply {
  selection @0 :Selection;
  sites @1 :List(SiteListing);
}

struct GridCall {
  verb @0 :GridVerb;
  name @1 :Data;
  key @2 :Data;
  lifetime @3 :Int64 = -1;
  renewableFor @4 :Int64 = -1;
  number @5 :Int64 = -1;
}

struct GridReply {
  address @0 :Text;
  brokerKey @1 :Text;
  members @2 :List(Records.MemberSite);
  credentials @3 :List(Records.GridCredential);
}

struct Session {
  lower @0 :UInt64;
  upper @1 :UInt64;
}

struct Frame {
  version @0 :UInt16;
  kind @1 :FrameKind;
  peer @2 :Text;
  session @3 :Session;
  number @4 :UInt64;
  union {
    nothing @5 :Void;
    refusal @6 :Refusal;
    submitCall @7 :SubmitCall;
    submitReply @8 :SubmitReply;
    controlCall @9 :ControlCall;
    controlReply @10 :ControlReply;
    jobsCall @11 :JobsCall;
    jobsReply @12 :JobsReply;
    waitCall @13 :WaitCall;
    waitReply @14 :WaitReply;
    syncCall @15 :SyncCall;
    syncReply @16 :SyncReply;
    nodesCall @17 :NodesCall;
    nodesReply @18 :NodesReply;
    traceCall @19 :TraceCall;
    traceReply @20 :TraceReply;
    siteOrders @21 :SiteOrders;
    siteReport @22 :SiteReport;
    nodeOrders @23 :NodeOrders;
    nodeReport @24 :NodeReport;
    clearCall @25 :ClearCall;
    whyCall @26 :WhyCall;
    whyReply @27 :WhyReply;
    predictCall @28 :PredictCall;
    predictReply @29 :PredictReply;
    primeCall @30 :PrimeCall;
    primeReply @31 :PrimeReply;
    adminCall @32 :AdminCall;
    adminReply @33 :AdminReply;
    joinedCall @34 :JoinedCall;
    joinedReply @35 :JoinedReply;
    updateCall @40 :UpdateCall;
    rulesCall @41 :RulesCall;
    rulesReply @42 :RulesReply;
    diagCall @43 :DiagCall;
    diagReply @44 :DiagReply;
    reloadCall @45 :ReloadCall;
    reloadReply @46 :ReloadReply;
    quoteCall @47 :QuoteCall;
    quoteReply @48 :QuoteReply;
    sitesCall @49 :SitesCall;
    sitesReply @50 :SitesReply;
    gridCall @51 :GridCall;
    gridReply @52 :GridReply;
    threadReport @54 :ThreadReport;
    threadReceipt @55 :ThreadReceipt;
    stepCall @56 :StepCall;
  }
  stamp @36 :Int64;
  echo @37 :Int64;
  voucher @38 :Records.User;
  path @39 :List(Data);
  site @53 :Data;
}

# Node agent, shepherd and steward

struct Crew {
  attempt @0 :Records.AttemptId;
  secret @1 :Data;
  parts @2 :List(Part);
  own @3 :UInt32;
}

struct NodeScripts {
  prolog @0 :Data;
  epilog @1 :Data;
  timeout @2 :Int64;
}

struct Errand {
  crew @0 :Crew;
  program @1 :Records.Program;
  environment @2 :List(Data);
  scriptPath @3 :Data;
  killGrace @4 :Int64;
  sharesOutput @5 :Bool;
  sharesError @6 :Bool;
  warning @7 :Records.Warning;
  owner @8 :Records.User;
  node @9 :Text;
  listen @10 :Text;
  cgroup @11 :Data;
  scripts @12 :NodeScripts;
  clearancePath @13 :Data;
  trace @14 :Records.TraceDetail;
  traceFolder @15 :Data;
  traceBuffer @16 :Int64;
}

enum RelayKind {
  open @0;
  input @1;
  output @2;
  error @3;
  passedOn @4;
  signal @5;
  interrupt @6;
  window @7;
  ping @8;
  end @9;
}

struct RemoteCommand {
  line @0 :Data;
  environment @1 :List(Data);
  workdir @2 :Data;
  umask @3 :UInt32;
  softLimits @4 :List(UInt64);
}

struct RelayMessage {
  kind @0 :RelayKind;
  bytes @1 :Data;
  number @2 :Int64;
  attempt @3 :Records.AttemptId;
  command @4 :RemoteCommand;
  rows @5 :UInt16;
  columns @6 :UInt16;
  outcome @7 :Records.Outcome;
}
