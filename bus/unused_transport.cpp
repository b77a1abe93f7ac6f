// Stands in for the libraries behind ZeroMQ's Kerberos and multicast transports, which Tercet never
// turns on. See zmq_quick in cmake/Dependencies.cmake.
#include <cstdlib>

extern "C" [[noreturn]] void tercet_unused_transport() {
    std::abort();
}

// ZeroMQ calls these two for every context, whatever it is used for.
extern "C" bool pgm_init(void** /*error*/) {
    return true;
}
extern "C" bool pgm_shutdown() {
    return true;
}
