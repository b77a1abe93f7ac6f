tercet_schema(message_schema messages.capnp USES tercet_records)
tercet_library(messages
    SOURCES errand_codecs.cpp message_codecs.cpp
    USES tercet_common
    PRIVATE tercet_message_schema)

# The program that links any of these three chooses between zmq_quick and zmq_shared.
tercet_library(curve SOURCES curve.cpp keys.cpp USES tercet_common)
tercet_library(client
    SOURCES client.cpp local_line.cpp relay_client.cpp remote_line.cpp
    USES tercet_curve tercet_messages)
tercet_library(event_loop
    SOURCES event_loop.cpp listener.cpp dialler.cpp reply_backlog.cpp
    USES tercet_curve tercet_messages tercet_shell)

tercet_library(bounds SOURCES bounds.cpp USES tercet_common)
tercet_library(shell
    SOURCES broker_feed.cpp broker_tie.cpp call_queue.cpp clock_offset.cpp cycle_meter.cpp link.cpp shell.cpp
    USES tercet_bounds tercet_store tercet_log)
