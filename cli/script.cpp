#include "cli/script.h"

#include <cerrno>
#include <cstring>

#include "common/error.h"
#include "common/os/files.h"
#include "common/os/process.h"
#include "common/submission.h"
#include "common/text.h"

namespace tercet {
namespace {

constexpr std::string_view marker = "#TERCET";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view blanks = " \t";

void replace_all(std::string& text, std::string_view old_part, std::string_view new_part) {
    std::string replaced;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(old_part, from)) != std::string::npos;) {
        replaced.append(text, from, at - from).append(new_part);
        from = at + old_part.size();
    }
    text = replaced.append(text, from);
}

/// A script may end in binary data, so line ends are judged by the text before any.
void clean_up(std::string& text, const std::string& name) {
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    const std::string_view first_line = std::string_view{text}.substr(0, text.find('\n'));
    if (text.starts_with("\x7f"
                         "ELF")) {
        throw InputError{name + " is a program, not a script.",
                         fmt::format("Put -- before it: tercet submit -- {}{}",
                                     name.find('/') == std::string::npos ? "./" : "", name)};
    }
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
        first_line.find('\0') != std::string_view::npos) {
        throw InputError{name + " is UTF-16, or not text.", "Save it as UTF-8."};
    }
    if (first_line.ends_with('\r') && first_line.size() < text.size()) {
        replace_all(text, "\r\n", "\n");
    } else if (first_line.size() == text.size()) {
        replace_all(text, "\r", "\n");
    }
    if (trim(text).empty()) throw InputError{name + " is empty.", "Give it commands to run."};
}

/// Like the kernel, this takes all after the interpreter's path as one argument.
Words interpreter_of(std::string_view text) {
    text = trim(text);
    const std::string_view line =
        text.starts_with("#!") ? trim(text.substr(2, text.find('\n') - 2)) : "";
    if (line.empty()) return {::access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh"};
    const std::size_t end = line.find_first_of(blanks);
    Words words{std::string{line.substr(0, end)}};
    if (end != std::string_view::npos) words.emplace_back(trim(line.substr(end)));
    return words;
}

/// Takes one word off the front, with a shell's quotes but no expansion.
std::string take_word(std::string_view& line) {
    std::string word;
    char quote = 0;
    for (; !line.empty(); line.remove_prefix(1)) {
        const char letter = line.front();
        if (quote == 0 && blanks.find(letter) != std::string_view::npos) break;
        if (letter == '\\' && quote != '\'' && line.size() > 1) {
            line.remove_prefix(1);
            word += line.front();
        } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
            quote = quote == 0 ? letter : '\0';
        } else {
            word += letter;
        }
    }
    if (quote != 0) throw InputError{fmt::format("A {} is not closed.", quote)};
    return word;
}

Words words_of(std::string line) {
    // What word processors and web pages make of blanks, dashes and quotes.
    for (const auto& [fancy, plain] : {std::pair{"\u00a0", " "},
                                       {" \u2013", " --"},
                                       {" \u2014", " --"},
                                       {"\u201c", "\""},
                                       {"\u201d", "\""}}) {
        replace_all(line, fancy, plain);
    }
    Words words;
    bool awaits_value = false;
    for (std::string_view rest = trim(line); !rest.empty() && rest.front() != '#';
         rest = trim(rest)) {
        std::string word = take_word(rest);
        if (word.size() == 3 && word.starts_with("--")) word.erase(0, 1);
        const bool follows_name = !words.empty() && words.back().starts_with("--") &&
                                  words.back().find('=') == std::string::npos;
        // Blanks round the = of `--time = 10`.
        if (awaits_value || (follows_name && word.starts_with('='))) {
            words.back() += word;
        } else {
            words.push_back(std::move(word));
        }
        awaits_value =
            words.back().starts_with("--") && words.back().find('=') == words.back().size() - 1;
    }
    return words;
}

bool is_marked(std::string_view line, std::string_view mark) {
    return line.starts_with(mark) && (line.size() == mark.size() ||
                                      !std::isalnum(static_cast<unsigned char>(line[mark.size()])));
}

bool is_misspelt_directive(std::string_view line) {
    if (!line.starts_with('#')) return false;
    const std::string rest = lower_case(trim(line.substr(1, 32)));
    return rest.starts_with("tercet") && trim(rest.substr(marker.size() - 1)).starts_with('-');
}

void read_directives(Script& script, const std::string& name) {
    bool has_commands = false;
    bool has_foreign_lines = false;
    std::size_t number = 0;
    for (const std::string_view whole_line : split(script.text, '\n')) {
        const std::string_view line = trim(whole_line);
        ++number;
        if (!line.starts_with('#')) {
            has_commands |= !line.empty();
            continue;
        }
        const auto place = [&] { return fmt::format("{}:{}", name, number); };
        const auto warn = [&](std::string_view why) {
            script.warnings.push_back(fmt::format("{}: {}", place(), why));
        };
        if (is_marked(line, marker) && has_commands) {
            warn("This #TERCET line has no effect, as it follows a command. Move it up.");
        } else if (is_marked(line, marker)) {
            try {
                script.directives.push_back(
                    {place(), words_of(std::string{line.substr(marker.size())})});
            } catch (const InputError& error) {
                throw error.at(place());
            }
        } else if (has_commands) {
            continue;
        } else if (is_misspelt_directive(line)) {
            warn("This line is a comment. To give options, begin it with #TERCET.");
        } else if ((is_marked(line, "#SBATCH") || is_marked(line, "#PBS")) &&
                   !std::exchange(has_foreign_lines, true)) {
            warn("#SBATCH and #PBS lines have no effect. Give options on #TERCET lines.");
        }
    }
}

}  // namespace

Script Script::read(const std::string& path) {
    auto text = path == "-" ? os::read_rest(STDIN_FILENO, max_script_bytes)
                            : os::try_read_file(path, max_script_bytes);
    if (!text) {
        const char* reason = std::strerror(errno);
        throw InputError{
            fmt::format("Cannot read the script {}: {}.", in_quotes(path), reason),
            fmt::format("If it is a command, put -- before it: tercet submit -- {}", path)};
    }
    if (text->size() > max_script_bytes) {
        throw InputError{fmt::format("{} has more than {} MiB.", path, max_script_bytes >> 20),
                         "Move its data to a file of its own."};
    }
    return parse(std::move(*text), path == "-" ? "stdin" : path);
}

Script Script::parse(std::string text, const std::string& name) {
    clean_up(text, name);
    Script script{.text = std::move(text)};
    script.interpreter = interpreter_of(script.text);
    read_directives(script, name);
    return script;
}

std::string script_text_of(const std::string& name, const std::string& workdir) {
    constexpr std::size_t enough = 1 << 20;
    try {
        const std::string path = os::find_program(name, Environment::of_this_process(), workdir);
        if (!os::try_read_file(path, 0).value_or("").starts_with("#!")) return {};
        return os::try_read_file(path, enough).value_or("");
    } catch (const InputError&) {
        return {};
    }
}

}  // namespace tercet
