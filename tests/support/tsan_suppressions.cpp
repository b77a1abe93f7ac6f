// TSan cannot see the atomics of a library that was not built for it, and so takes what they order
// for races. These are compiled in, since the end-to-end tests pass no variable on to the daemons.

extern "C" const char* __tsan_default_suppressions() {  // NOLINT(readability-identifier-naming)
    return
        // Messages pass between threads in lock-free queues, also those that it has decrypted.
        "race:libzmq.so\n"
        "race:crypto_secretbox_open_detached\n"
        // It has static locals. It also calls our routes, whose races must not be hidden.
        "called_from_lib:libcpp-httplib.so\n"
        // glibc holds a lock of its own there.
        "race:tzset_internal\n";
}
