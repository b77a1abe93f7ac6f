// A socket pair stands in for two pipes, since writing to a dead child then raises no signal.
#include "tests/runtime_hooks/process.h"

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tercet::hooks::test {
namespace {

constexpr int patience_ms = 60'000;

[[noreturn]] void become(Command command, const Variables& variables, int socket) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(socket, stream);
    const char* inherited = std::getenv("PATH");
    const Variables all = Variables{{"PATH", inherited ? inherited : "/usr/bin:/bin"}} + variables;
    clearenv();
    for (const auto& [name, value] : all) setenv(name.c_str(), value.c_str(), 1);
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments.front(), arguments.data());
    perror(arguments.front());
    _exit(127);
}

}  // namespace

Variables operator+(Variables left, const Variables& right) {
    for (const auto& [name, value] : right) left[name] = value;
    return left;
}

Process::Process(const Command& command, const Variables& variables) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::runtime_error("cannot make a socket pair");
    }
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ == 0) become(command, variables, ends[1]);
    setpgid(pid_, pid_);
    close(ends[1]);
    socket_ = ends[0];
}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)),
      socket_(std::exchange(other.socket_, -1)),
      unread_(std::move(other.unread_)) {}

Process::~Process() {
    if (socket_ >= 0) close(socket_);
    if (pid_ == 0) return;
    // Not SIGKILL: mpirun's ranks are in groups of their own, and it must live to end them.
    kill(-pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
}

bool Process::read_more() {
    pollfd readable{.fd = socket_, .events = POLLIN};
    if (poll(&readable, 1, patience_ms) != 1) throw std::runtime_error("stalled after: " + unread_);
    std::array<char, 4096> buffer{};
    const ssize_t size = read(socket_, buffer.data(), buffer.size());
    if (size > 0) unread_.append(buffer.data(), size);
    return size > 0;
}

std::string Process::read_line() {
    while (unread_.find('\n') == std::string::npos) {
        if (!read_more()) throw std::runtime_error("ended after: " + unread_);
    }
    std::string line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
}

std::string Process::ask(const std::string& line) {
    const std::string text = line + '\n';
    send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
    return read_line();
}

Outcome Process::finish() {
    shutdown(socket_, SHUT_WR);
    while (read_more()) {
    }
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), unread_};
}

}  // namespace tercet::hooks::test
