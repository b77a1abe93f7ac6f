// The tables of the two stores, version by version.
#pragma once

#include "common/store/database.h"

namespace tercet {

Migrations broker_migrations();
Migrations site_migrations();

}  // namespace tercet
