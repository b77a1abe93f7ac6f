// One function for each command. It takes the words after the command's name, and returns the exit
// status.
#pragma once

#include "cli/command.h"

namespace tercet::command {

int submit(const Words& words);
int compat_path(const Words& words);
int run(const Words& words);
int jobs(const Words& words);
int show(const Words& words);
int why(const Words& words);
int predict(const Words& words);
int logs(const Words& words);
int wait(const Words& words);
int cancel(const Words& words);
int hold(const Words& words);
int release(const Words& words);
int suspend(const Words& words);
int resume(const Words& words);
int resize(const Words& words);
int requeue(const Words& words);
int update(const Words& words);
int queues(const Words& words);
int accounts(const Words& words);
int reservations(const Words& words);
int diag(const Words& words);
int sites(const Words& words);
int nodes(const Words& words);
int top(const Words& words);
int drain(const Words& words);
int keygen(const Words& words);
int enrol(const Words& words);
int revoke(const Words& words);
int credential(const Words& words);

// These need shared libraries, so they live in tercet-tools, and the others start without those.
int up(const Words& words);
int down(const Words& words);
int status(const Words& words);
int backup(const Words& words);
int restore(const Words& words);
int prime(const Words& words);
int trace(const Words& words);
int check(const Words& words);
int report(const Words& words);
int info(const Words& words);
int reload(const Words& words);
int simulate(const Words& words);
int pilot(const Words& words);
int submit_workflow(const Words& words);

}  // namespace tercet::command
