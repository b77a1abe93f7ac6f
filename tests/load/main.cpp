#include "tests/load/load.h"

int main(int argc, char** argv) {
    using namespace tercet;
    set_program_name("tercet-load");
    return guarded_main([&] {
        const std::string verb = argc > 1 ? argv[1] : "";
        const Words words{argv + std::min(argc, 2), argv + argc};
        if (verb == "nag") return load::nag(words);
        if (verb == "nodes") return load::nodes(words);
        if (verb == "submit") return load::submit(words);
        throw InputError{"Usage: tercet-load nag | nodes | submit", "Each takes --help."};
    });
}
