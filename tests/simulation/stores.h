// Empty stores in memory. They are wiped and lent again, since making a schema and preparing its
// statements would cost much of a trial's time.
#pragma once

#include <memory>

#include "common/store/database.h"

namespace tercet::simulation {

/// It goes back with its last owner.
std::shared_ptr<Database> borrow_store(Migrations migrations);

}  // namespace tercet::simulation
