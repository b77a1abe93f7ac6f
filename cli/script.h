// A job script, as people write and save them.
#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace tercet {

struct Script {
    /// The options of one `#TERCET` line.
    struct Directive {
        std::string place;  ///< "job.sh:4".
        Words words;
    };

    /// What will run. It has lost its byte order mark and Windows line ends, if it had any.
    std::string text;
    Words interpreter;
    std::vector<Directive> directives;
    Words warnings;  ///< About lines that look like directives and will have no effect.

    /// `-` is the standard input.
    static Script read(const std::string& path);
    static Script parse(std::string text, const std::string& name);
};

/// The beginning of the program that `name` stands for, if it is a script; otherwise nothing.
std::string script_text_of(const std::string& name, const std::string& workdir);

}  // namespace tercet
