// Turns SQLite's errors into ours.
#pragma once

#include <SQLiteCpp/Exception.h>
#include <sqlite3.h>

#include "common/error.h"
#include "common/text.h"

namespace tercet {

/// Runs `work`, and gives any error of SQLite's the store's name and a remedy.
template <typename Work>
auto explained(const std::string& path, Work work) {
    try {
        return work();
    } catch (const SQLite::Exception& error) {
        const int code = error.getErrorCode();
        const char* remedy = "";
        if (code == SQLITE_FULL || code == SQLITE_IOERR) remedy = "Check that its disk has room.";
        if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
            remedy =
                "It is damaged, and was left as it is. Go back to a backup: tercet restore DIR";
        throw Error{fmt::format("Cannot use the store {}: {}.", path, error.what()), remedy};
    }
}

}  // namespace tercet
