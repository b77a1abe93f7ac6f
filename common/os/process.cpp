#include "common/os/process.h"

#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/error.h"
#include "common/os/files.h"
#include "common/text.h"

namespace tercet::os {
namespace {

std::vector<char*> c_strings(std::span<const std::string> strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 2);
    for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> through_shell(const std::string& file,
                                       std::span<const std::string> arguments) {
    std::vector<std::string> words{"/bin/sh", file};
    words.insert(words.end(), arguments.begin() + 1, arguments.end());
    return words;
}

enum class Candidate { missing, not_executable, executable };

Candidate examine(const std::string& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return Candidate::missing;
    const bool runs = S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0;
    return runs ? Candidate::executable : Candidate::not_executable;
}

class SpawnSettings {
public:
    explicit SpawnSettings(std::span<const int> fds) {
        ::posix_spawn_file_actions_init(&actions);
        // By way of higher numbers, so that placing one cannot overwrite another.
        const int count = static_cast<int>(fds.size());
        int spare = count;
        for (const int fd : fds) spare = std::max(spare, fd + 1);
        for (int i = 0; i < count; ++i) {
            if (::posix_spawn_file_actions_adddup2(&actions, fds[i], spare + i) != 0)
                lacks_descriptors = true;
        }
        for (int i = 0; i < count; ++i) ::posix_spawn_file_actions_adddup2(&actions, spare + i, i);
        ::posix_spawn_file_actions_addclosefrom_np(&actions, count);

        ::posix_spawnattr_init(&attributes);
        sigset_t signals;
        ::sigemptyset(&signals);
        ::posix_spawnattr_setsigmask(&attributes, &signals);
        ::sigfillset(&signals);
        ::posix_spawnattr_setsigdefault(&attributes, &signals);
        ::posix_spawnattr_setflags(
            &attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    }
    SpawnSettings(const SpawnSettings&) = delete;
    SpawnSettings& operator=(const SpawnSettings&) = delete;
    ~SpawnSettings() {
        ::posix_spawn_file_actions_destroy(&actions);
        ::posix_spawnattr_destroy(&attributes);
    }

    bool lacks_descriptors = false;
    posix_spawn_file_actions_t actions{};
    posix_spawnattr_t attributes{};
};

}  // namespace

std::string find_program(const std::string& name, const Environment& environment,
                         const std::string& workdir) {
    const auto from_workdir = [&](const std::string& path) {
        return path.starts_with('/') ? path : workdir + "/" + path;
    };
    if (name.find('/') != std::string::npos) {
        const Candidate found = examine(from_workdir(name));
        if (found == Candidate::executable) return from_workdir(name);
        if (found == Candidate::not_executable) {
            throw InputError{fmt::format("The program {} is not executable.", in_quotes(name)),
                             "If it is a program or a script, mark it so with chmod +x."};
        }
        throw InputError{fmt::format("The program {} was not found.", in_quotes(name)),
                         name.starts_with('/') ? "Check its path."
                                               : "Check its path from " + printable(workdir) + "."};
    }
    const std::string_view path = environment.get("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
    for (const std::string_view folder : split(path, ':')) {
        std::string file = from_workdir(fmt::format("{}/{}", folder.empty() ? "." : folder, name));
        if (examine(file) == Candidate::executable) return file;
    }
    std::string remedy = "Check its name, or give its path.";
    if (name.find(' ') != std::string::npos) remedy = "For a whole command line, use: sh -c '...'";
    if (examine(from_workdir(name)) == Candidate::executable) remedy = "Write ./" + printable(name);
    throw InputError{fmt::format("The program {} was not found on PATH.", in_quotes(name)), remedy};
}

pid_t spawn(const std::string& file, std::span<const std::string> arguments,
            std::span<const std::string> environment, std::span<const int> fds) {
    const SpawnSettings settings{fds};
    pid_t pid = 0;
    const auto start = [&](const std::string& program, std::span<const std::string> words) {
        return ::posix_spawn(&pid, program.c_str(), &settings.actions, &settings.attributes,
                             c_strings(words).data(), c_strings(environment).data());
    };
    int problem = settings.lacks_descriptors ? EMFILE : start(file, arguments);
    if (problem == ENOEXEC) problem = start("/bin/sh", through_shell(file, arguments));
    errno = problem;
    if (problem != 0) fail("start", file);
    return pid;
}

pid_t spawn_quickly(const std::string& file, std::span<const std::string> arguments,
                    std::span<const std::string> environment, std::span<const int> streams,
                    std::span<const int> ignored) {
    const std::vector<std::string> shell_words = through_shell(file, arguments);
    const std::vector<char*> words = c_strings(arguments);
    const std::vector<char*> words_for_shell = c_strings(shell_words);
    const std::vector<char*> variables = c_strings(environment);
    sigset_t none;
    ::sigemptyset(&none);
    volatile int problem = 0;
    // NOLINTBEGIN(*vfork, *Vfork, bugprone-unsafe-functions): the child makes only system calls.
    const pid_t pid = ::vfork();
    if (pid == 0) {
        for (int stream = 0; stream < std::ssize(streams); ++stream)
            ::dup2(streams[stream], stream);
        ::closefrom(static_cast<int>(streams.size()));
        ::setsid();
        for (const int signal : ignored) std::signal(signal, SIG_DFL);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
        ::execve(file.c_str(), words.data(), variables.data());
        if (errno == ENOEXEC) ::execve("/bin/sh", words_for_shell.data(), variables.data());
        problem = errno;
        ::_exit(1);
    }
    // NOLINTEND(*vfork, *Vfork, bugprone-unsafe-functions)
    if (pid < 0) fail("start", file);
    if (problem == 0) return pid;
    ::waitpid(pid, nullptr, 0);
    errno = problem;
    fail("start", file);
}

void detach(std::span<const int> fds) {
    const int count = static_cast<int>(fds.size());
    std::vector<int> copies;
    copies.reserve(fds.size());
    for (const int fd : fds) copies.push_back(::fcntl(fd, F_DUPFD, count));
    for (int fd = 0; fd < count; ++fd) {
        if (::dup2(copies[fd], fd) < 0) fail("pass on", "a descriptor");
    }
    ::closefrom(count);
    ::setsid();
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

void execute(const std::string& file, std::span<const std::string> arguments,
             const Environment& environment) {
    ::execvpe(file.c_str(), c_strings(arguments).data(), c_strings(environment.entries()).data());
    fail("start", file);
}

void open_standard_streams() {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
        if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) fail("open", "/dev/null");
    }
}

Signals::Signals(std::initializer_list<int> numbers) {
    sigset_t set;
    ::sigemptyset(&set);
    for (const int number : numbers) ::sigaddset(&set, number);
    ::sigprocmask(SIG_BLOCK, &set, nullptr);
    fd_ = Fd{::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (!fd_) fail("listen for", "signals");
}

std::optional<int> Signals::take() const {
    signalfd_siginfo info{};
    if (::read(fd_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
    return static_cast<int>(info.ssi_signo);
}

std::string signal_name(int number) {
    const char* name = ::sigabbrev_np(number);
    return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

std::uint64_t random_number() {
    std::uint64_t number = 0;
    if (::getrandom(&number, sizeof number, 0) != sizeof number) fail("get", "a random number");
    return number;
}

std::string random_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    if (::getrandom(bytes.data(), count, 0) != std::ssize(bytes)) fail("get", "random bytes");
    return bytes;
}

}  // namespace tercet::os
