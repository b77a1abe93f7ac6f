#include "tests/fuzz/frame_edits.h"

#include <charconv>
#include <cstring>

#include <capnp/dynamic.h>
#include <capnp/message.h>
#include <capnp/serialize.h>
#include <fmt/core.h>

#include "bus/messages.capnp.h"
#include "common/parse.h"
#include "common/store/codec.h"
#include "common/text.h"

namespace tercet::fuzz {
namespace {

using capnp::DynamicList;
using capnp::DynamicStruct;
using capnp::DynamicValue;
using WireType = capnp::schema::Type;
using FieldPath = std::span<const std::string_view>;

constexpr unsigned most_items = 40;
constexpr std::size_t most_text_bytes = 200'000;

/// A frame that can be changed through its schema.
class OpenFrame {
public:
    explicit OpenFrame(const Frame& frame) {
        const std::string bytes = encode(frame);
        auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
        std::memcpy(static_cast<void*>(words.begin()), bytes.data(), bytes.size());
        capnp::initMessageBuilderFromFlatArrayCopy(words, message_);
    }

    DynamicStruct::Builder body() {
        DynamicStruct::Builder frame = capnp::toDynamic(message_.getRoot<wire::Frame>());
        return frame.get(KJ_ASSERT_NONNULL(frame.which())).as<DynamicStruct>();
    }

    Frame close() {
        const auto words = capnp::messageToFlatArray(message_);
        return decode<Frame>({words.asChars().begin(), words.asChars().size()});
    }

private:
    capnp::MallocMessageBuilder message_;
};

std::string repeated(std::string_view text) {
    const std::size_t star = text.rfind('*');
    const auto times = whole_number(text.substr(star + 1));
    if (star == 0 || star == std::string_view::npos || !times) return std::string{text};
    std::string all;
    for (std::uint64_t done = 0; done < *times && all.size() < most_text_bytes; ++done)
        all += text.substr(0, star);
    return all;
}

/// A number is cut to the width of its field. The result may point into `text`.
DynamicValue::Reader value_for(capnp::Type type, const std::string& text) {
    std::int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    switch (type.which()) {
    case WireType::BOOL: return number != 0;
    case WireType::INT32: return static_cast<std::int32_t>(number);
    case WireType::UINT16: return static_cast<std::uint16_t>(number);
    case WireType::UINT32: return static_cast<std::uint32_t>(number);
    case WireType::UINT64: return static_cast<std::uint64_t>(number);
    case WireType::FLOAT64: return std::strtod(text.c_str(), nullptr);
    case WireType::TEXT: return capnp::Text::Reader{text.c_str(), text.size()};
    case WireType::DATA:
        return capnp::Data::Reader{reinterpret_cast<const kj::byte*>(text.data()), text.size()};
    case WireType::ENUM:
        return capnp::DynamicEnum{type.asEnum(), static_cast<std::uint16_t>(number)};
    default: return number;
    }
}

/// New items are copies of the last.
DynamicList::Builder resized(DynamicStruct::Builder parent, capnp::StructSchema::Field field,
                             unsigned size) {
    parent.get(field);
    const auto orphan = parent.disown(field);
    const auto old = orphan.getReader().as<DynamicList>();
    auto list = parent.init(field, size).as<DynamicList>();
    for (unsigned item = 0; item < size && old.size() > 0; ++item)
        list.set(item, old[std::min(item, old.size() - 1)]);
    return list;
}

unsigned position_in(std::string_view text) {
    return static_cast<unsigned>(whole_number(text).value_or(0) % most_items);
}

void set_field(DynamicStruct::Builder parent, FieldPath path, const std::string& text) {
    if (path.empty()) return;
    const std::string name{path.front()};
    const auto found = parent.getSchema().findFieldByName(name.c_str());
    if (found == nullptr) return;
    const auto field = KJ_ASSERT_NONNULL(found);
    const capnp::Type type = field.getType();
    if (type.isStruct()) {
        if (path.size() == 1) return parent.clear(field);
        return set_field(parent.get(field).as<DynamicStruct>(), path.subspan(1), text);
    }
    if (!type.isList()) return parent.set(field, value_for(type, text));
    if (path.size() == 1) return void(resized(parent, field, position_in(text)));

    const unsigned position = position_in(path[1]);
    auto list = parent.get(field).as<DynamicList>();
    if (position >= list.size()) list = resized(parent, field, position + 1);
    const capnp::Type item = type.asList().getElementType();
    if (!item.isStruct()) return list.set(position, value_for(item, text));
    set_field(list[position].as<DynamicStruct>(), path.subspan(2), text);
}

/// They are those of the samples and of the world's settings, where they are not at an edge.
std::string random_text(Chance& chance) {
    static const auto texts = split(
        " a*70 a*1100 a*64 / .. \xff %j{segment} job first next n1 n2 ib !n1 (*600 gpu local "
        "local2 "
        "member ada bob eve urgent batch filler large climate spent debug relay host:path "
        "singleton "
        "afterany:2 afternotok:1?after:3_2 afterok:job afterok:1:2:3:4 ada@example.org time ntasks "
        "nodes mem constraint partition account qos reservation begin requeue job-name mail-type",
        ' ');
    return std::string{one_of(texts, chance)};
}

std::string random_number(capnp::Type type, Chance& chance) {
    static const auto edges = split(
        "-1 -2 8 64 1000 1024 32768 65536 9999999 1000000 5000000 60000000 2147483647 -2147483648 "
        "4294967296 10000000001 1000000000000 315360000000000 1800000002000000 1800003600000000 "
        "30000000000000000 4611686018427387904 9223372036854775807 -9223372036854775808",
        ' ');
    static const auto reals = split("0 0.5 0.999999999 1 -1 1e-300 1e300 inf nan", ' ');
    if (type.isBool()) return chance() % 4 == 0 ? "0" : "1";
    if (type.isEnum()) return std::to_string(chance() % type.asEnum().getEnumerants().size());
    if (type.isFloat64()) return std::string{one_of(reals, chance)};
    return chance() % 2 == 0 ? std::to_string(chance() % 6) : std::string{one_of(edges, chance)};
}

/// From the dot or the equals sign on.
std::string random_tail(capnp::Type type, Chance& chance) {
    if (type.isList()) {
        if (chance() % 8 == 0) return fmt::format("={}", one_of(std::array{0, 2, 39}, chance));
        const auto position = chance() % 4 == 0 ? chance() % 3 : 0;
        return fmt::format(".{}{}", position, random_tail(type.asList().getElementType(), chance));
    }
    if (type.isText() || type.isData()) return "=" + random_text(chance);
    if (!type.isStruct()) return "=" + random_number(type, chance);

    const auto fields = type.asStruct().getFields();
    if (fields.size() == 0 || chance() % 32 == 0) return "=";
    // Most of a message is in its parts, so those get several chances.
    auto field = fields[static_cast<unsigned>(chance() % fields.size())];
    for (int tries = 0; tries < 2 && !field.getType().isStruct() && chance() % 2 == 0; ++tries)
        field = fields[static_cast<unsigned>(chance() % fields.size())];
    return fmt::format(".{}{}", field.getProto().getName().cStr(),
                       random_tail(field.getType(), chance));
}

}  // namespace

Frame edited(const Frame& frame, std::span<const std::string_view> edits) {
    if (edits.empty()) return frame;
    OpenFrame open{frame};
    for (const std::string_view edit : edits) {
        const std::size_t sign = edit.find('=');
        set_field(open.body(), split(edit.substr(0, sign), '.'), repeated(edit.substr(sign + 1)));
    }
    return open.close();
}

std::string random_edit(const Body& body, Chance& chance) {
    return random_tail(OpenFrame{{.body = body}}.body().getSchema(), chance).substr(1);
}

}  // namespace tercet::fuzz
