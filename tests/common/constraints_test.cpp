#include "common/constraints.h"

#include "common/site_offer.h"
#include "tests/support/support.h"

namespace tercet {
namespace {

const NodeShape node{.name = "n1",
                     .cores = 4_cores,
                     .memory = 4096_mb,
                     .features = {"avx512", "ib"},
                     .devices = {{"gpu", "a100", 2}}};

TEST(Constraints, JoinFeatures) {
    for (const char* holds :
         {"", "ib", "n1", "ib,avx512", "opa|ib", " avx512 & ( opa | ib ) ", "ib|opa&knl"})
        EXPECT_TRUE(has_features(node, holds)) << holds;
    for (const char* fails : {"opa", "ib&opa", "(ib|opa)&knl", "i"})
        EXPECT_FALSE(has_features(node, fails)) << fails;
    for (const char* malformed : {"ib&", "(ib", "ib)", "ib opa", "ib*2", "|"})
        EXPECT_THAT(error_of([&] { has_features(node, malformed); }),
                    HasSubstr("is not a constraint"));
}

TEST(Constraints, CannotNestDeeplyEnoughToOverflowTheStack) {
    EXPECT_THAT(error_of([&] { has_features(node, std::string(1 << 20, '(')); }),
                HasSubstr("1024 bytes at most"));
}

TEST(Constraints, NameDevicesAsSlurmDoes) {
    EXPECT_EQ(to_string(parse_devices("gpu,fpga:3,nic:mlx,tpu:v5:2")),
              "gpu:1,fpga:3,nic:mlx:1,tpu:v5:2");
    for (const char* wrong : {"", "gpu:0", "gpu:a:b", "gpu:a:b:1", "2", "gpu,gpu", "a,b,c,d,e"})
        EXPECT_NE(error_of([&] { parse_devices(wrong); }), "no error") << wrong;
    EXPECT_TRUE(suits(node, {.devices = parse_devices("gpu:a100:2")}));
    EXPECT_FALSE(suits(node, {.devices = parse_devices("gpu:3")}));
    EXPECT_FALSE(suits(node, {.devices = parse_devices("gpu:v100")}));
}

TEST(Constraints, ThatNoNodesMeetAreRefusedByName) {
    const auto problem = [](Geometry geometry, const Constraints& constraints) -> std::string {
        return misfit(geometry, constraints, 1_mb, {&node, 1}).value().what();
    };
    EXPECT_THAT(problem({}, {.features = "opa"}), HasSubstr("The features are: avx512, ib"));
    EXPECT_THAT(problem({}, {.devices = {{"gpu", "", 3}}}), HasSubstr("No node has gpu:3"));
    EXPECT_THAT(problem({}, {.threads_per_core = 2}), HasSubstr("2 threads a core"));
    EXPECT_THAT(problem({.tasks = 2, .nodes = 2}, {}), HasSubstr("needs 2 nodes"));
}

}  // namespace
}  // namespace tercet
