// Starting programs and taking signals.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/environment.h"
#include "common/os/fd.h"

namespace tercet::os {

/// The file that a shell with this environment, in `workdir`, would run for `name`. Throws an
/// InputError that says why if there is none.
std::string find_program(const std::string& name, const Environment& environment,
                         const std::string& workdir);

/// Starts `file` in a session of its own, with default signals. `fds` become its descriptors 0, 1,
/// 2 and so on, and it has no others. A file of no known format goes to the shell, as with execvp.
pid_t spawn(const std::string& file, std::span<const std::string> arguments,
            std::span<const std::string> environment, std::span<const int> fds);

/// Like `spawn`, for a process with one thread that catches no signal and ignores only `ignored`.
/// `streams` must all be above 2.
pid_t spawn_quickly(const std::string& file, std::span<const std::string> arguments,
                    std::span<const std::string> environment, std::span<const int> streams,
                    std::span<const int> ignored);

/// For a child of `fork`: makes it as `spawn` would have.
void detach(std::span<const int> fds);

/// Replaces this process.
[[noreturn]] void execute(const std::string& file, std::span<const std::string> arguments,
                          const Environment& environment);

/// Opens /dev/null in the place of any standard stream that is closed, so that no other file
/// takes its number.
void open_standard_streams();

/// Blocks some signals and delivers them through a descriptor instead. Make it before any thread.
class Signals {
public:
    explicit Signals(std::initializer_list<int> numbers);

    int fd() const { return fd_.get(); }
    /// The next one that has arrived, without waiting.
    std::optional<int> take() const;

private:
    Fd fd_;
};

/// "SIGKILL".
std::string signal_name(int number);

/// Unpredictable, for session numbers and idempotency keys.
std::uint64_t random_number();
/// Up to 256 of them.
std::string random_bytes(std::size_t count);

}  // namespace tercet::os
