// The information system: requests to its routes, and the rows that a site's command prints.
#include <sstream>

#include <pugixml.hpp>

#include "common/text.h"
#include "info_system/catalogue.h"
#include "info_system/command_provider.h"
#include "info_system/formats.h"
#include "info_system/http/routes.h"
#include "tests/fuzz/target.h"

namespace tercet::fuzz {
namespace {

info::Schema sample_schema() {
    using enum FieldType;
    return {.name = "jobs",
            .fields = {{"id", integer},
                       {"name", text},
                       {"load", number},
                       {"up", boolean},
                       {"parts", list},
                       {"gres", object},
                       {"seen", time},
                       {"state", text}},
            .choices = {{"state", {"idle", "busy"}}},
            .parts = {{"parts", {{"n", integer}}}, {"gres", {{"*", integer}}}}};
}

void expect_well_formed(const std::string& answer, info::Format format) {
    expect(format == info::Format::xml ? pugi::xml_document{}.load_string(answer.c_str())
                                       : info::Value::accept(answer),
           "an answer is well-formed");
}

/// The input is a path, and then a parameter a line.
void fuzz_routes(std::string_view text) {
    static const info::Catalogue catalogue = [] {
        const info::Schema schema = sample_schema();
        const std::string rows = source_file("tests/fuzz/seeds/rows.txt");
        info::Catalogue one;
        one.add(std::make_unique<info::FixedProvider>(
            schema, info::parse_rows(split(rows, '\n').front(), schema.fields)));
        return one;
    }();
    const auto empty = [](auto...) { return std::string{"{}"}; };
    info::Routes routes{catalogue, {empty, empty, empty}, "token"};

    const auto lines = split(text, '\n');
    info::HttpRequest request{"GET", std::string{lines.front()}, {}, "Bearer token"};
    for (const std::string_view line : std::span{lines}.subspan(1)) {
        const std::size_t sign = line.find('=');
        request.parameters.emplace_back(line.substr(0, sign), line.substr(sign + 1));
    }
    const info::HttpResponse response = routes.answer(request);
    expect(response.status < 500, "no request makes the server fail");
    if (response.type == "application/json") expect_well_formed(*response.body, info::Format::json);
    if (response.type == "application/xml") expect_well_formed(*response.body, info::Format::xml);

    request = {"GET", "/info/jobs", {}, std::string{text}};
    expect(text.find("token") != std::string_view::npos || routes.answer(request).status == 401,
           "only the token lets a client in");
}

void fuzz_rows(std::string_view output) {
    const info::Schema schema = sample_schema();
    auto rows = accepted<Error>([&] { return info::parse_rows(output, schema.fields); });
    if (!rows) return;
    const info::FixedProvider provider{schema, std::move(*rows)};
    const info::Query query{provider, {.where = {"parts.n!=3"}, .sort = {"gres.gpu,-load,name"}}};
    for (const info::Format format : {info::Format::json, info::Format::xml}) {
        std::ostringstream answer;
        info::write_answer(answer, format, query);
        expect_well_formed(answer.str(), format);
    }
}

}  // namespace

Targets query_targets() {
    return {{"routes", fuzz_routes}, {"rows", fuzz_rows}};
}

}  // namespace tercet::fuzz
