// A child process that a test talks to in lines. It and its process group end with this object.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <sys/types.h>

namespace tercet::hooks::test {

using Command = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

/// Those on the right win.
Variables operator+(Variables left, const Variables& right);

struct Outcome {
    int status = 0;  ///< As a shell reports it.
    std::string output;
};

class Process {
public:
    /// It inherits no variable but `PATH`. Its errors are mixed into its output.
    Process(const Command& command, const Variables& variables);
    Process(Process&& other) noexcept;
    ~Process();

    pid_t pid() const { return pid_; }

    /// Throws if the output ends or stalls first.
    std::string read_line();
    std::string ask(const std::string& line);
    /// Ends its input and waits for it.
    Outcome finish();

private:
    /// False at the end of the output.
    bool read_more();

    pid_t pid_ = 0;
    int socket_ = -1;
    std::string unread_;
};

}  // namespace tercet::hooks::test
