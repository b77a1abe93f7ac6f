#include <unistd.h>
#include <zmq.hpp>

#include "bus/frame.h"
#include "common/home.h"
#include "common/os/local_socket.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "tests/load/load.h"

namespace tercet::load {

int nag(const Words& words) {
    const Invocation invocation = parse_command(
        {.usage = "nag COUNT",
         .about = "Asks so many times for the list of jobs, and reads no reply for ten minutes.",
         .min_operands = 1,
         .max_operands = 1},
        words);
    const os::ShortPath path{Home::from_environment().socket(Role::broker)};
    zmq::context_t context;
    zmq::socket_t socket{context, zmq::socket_type::dealer};
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvhwm, 1);
    socket.connect("ipc://" + path.get());
    const std::string call =
        encode(Frame{.kind = FrameKind::call, .body = JobsCall{.from = JobId{1}}});
    for (auto left = parse_count(invocation.operands.words[0], 10'000); left > 0; --left)
        (void)socket.send(zmq::buffer(call), zmq::send_flags::none);
    ::sleep(600);
    return exit_success;
}

}  // namespace tercet::load
