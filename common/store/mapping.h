// Pairs the members of a C++ struct with the fields of its Cap'n Proto struct, once for both
// directions and checked by the compiler:
//
//     TERCET_MAPPING(JobSpan) {
//         TERCET_FIELD(first, First);
//         TERCET_FIELD(count, Count);
//     }
//
// Only the files that define codecs include this; the rest of the code sees plain structs.
// Enums pair by position, and an absent optional number is -1.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <variant>
#include <vector>

#include <capnp/message.h>
#include <capnp/schema.h>
#include <capnp/serialize.h>

#include "common/store/codec.h"
#include "common/time.h"

namespace tercet::mapping {

template <typename Value>
struct Mapping;

template <typename T>
inline constexpr bool is_optional = false;
template <typename T>
inline constexpr bool is_optional<std::optional<T>> = true;
template <typename T>
inline constexpr bool is_vector = false;
template <typename T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <typename T>
concept Strong = !is_optional<T> && requires(T strong) { strong.value(); };
template <typename T>
concept Clocked = requires(T time) { time.time_since_epoch(); };
template <typename T>
concept Number = std::is_arithmetic_v<T> || Strong<T> || Clocked<T> || std::same_as<T, Duration>;

template <Number T>
auto to_number(T value) {
    if constexpr (Strong<T>) {
        return value.value();
    } else if constexpr (Clocked<T>) {
        return value.time_since_epoch().count();
    } else if constexpr (std::same_as<T, Duration>) {
        return value.count();
    } else {
        return value;
    }
}

template <Number T>
T from_number(auto number) {
    if constexpr (Clocked<T>) {
        return T{Duration{number}};
    } else {
        return T{static_cast<decltype(to_number(T{}))>(number)};
    }
}

/// Turns into the Cap'n Proto enum that a setter wants.
struct Enumerant {
    std::uint16_t position;
    template <typename Enum>
    operator Enum() const {
        return static_cast<Enum>(position);
    }
};

/// `set(parent, x)` stores a number in the field, and `init(parent, size...)` makes room in it.
template <typename T>
void write(const T& value, auto parent, auto set, auto init) {
    if constexpr (is_optional<T>) {
        if (value) write(*value, parent, set, init);
    } else if constexpr (std::is_enum_v<T>) {
        set(parent, Enumerant{static_cast<std::uint16_t>(value)});
    } else if constexpr (Number<T>) {
        set(parent, to_number(value));
    } else if constexpr (std::same_as<T, std::string>) {
        if (value.empty()) return;
        auto bytes = init(parent, static_cast<unsigned>(value.size()));
        std::memcpy(bytes.begin(), value.data(), value.size());
    } else if constexpr (is_vector<T>) {
        if (value.empty()) return;
        auto list = init(parent, static_cast<unsigned>(value.size()));
        for (unsigned i = 0; i < value.size(); ++i) {
            write(
                value[i], list, [i](auto items, auto item) { items.set(i, item); },
                [i](auto items, auto... size) {
                    if constexpr (sizeof...(size) == 0) {
                        return items[i];
                    } else {
                        return items.init(i, size...);
                    }
                });
        }
    } else {
        Mapping<T>::pair(init(parent), value);
    }
}

template <typename T>
void read(T& value, auto field) {
    if constexpr (std::is_enum_v<T>) {
        const auto known = capnp::Schema::from<decltype(field)>().getEnumerants().size();
        if (static_cast<unsigned>(field) >= known)
            throw DecodeError{"It has an unknown enumerant."};
        value = static_cast<T>(field);
    } else if constexpr (Number<T>) {
        value = from_number<T>(field);
    } else if constexpr (std::same_as<T, std::string>) {
        value.assign(reinterpret_cast<const char*>(field.begin()), field.size());
    } else if constexpr (is_vector<T>) {
        value.resize(field.size());
        for (unsigned i = 0; i < value.size(); ++i) read(value[i], field[i]);
    } else {
        Mapping<T>::pair(field, value);
    }
}

/// A constant member is written to `parent`, and any other is read from it.
template <typename T>
void transfer(T& member, auto parent, auto get, auto has, auto set, auto init) {
    if constexpr (std::is_const_v<T>) {
        write(member, parent, set, init);
    } else if constexpr (!is_optional<T>) {
        read(member, get(parent));
    } else if constexpr (Number<typename T::value_type>) {
        if (get(parent) != -1) read(member.emplace(), get(parent));
    } else {
        if (has(parent)) read(member.emplace(), get(parent));
    }
}

template <typename Choice, typename Variant>
void transfer_choice(Variant& member, auto parent, auto is, auto get, auto init) {
    if constexpr (std::is_const_v<Variant>) {
        if (const auto* choice = std::get_if<Choice>(&member)) write(*choice, parent, 0, init);
    } else {
        if (is(parent)) read(member.template emplace<Choice>(), get(parent));
    }
}

}  // namespace tercet::mapping

namespace tercet {

template <typename Value>
std::string encode(const Value& value) {
    constexpr unsigned first_segment_words = 256;
    capnp::MallocMessageBuilder message{first_segment_words};
    using Mapping = mapping::Mapping<Value>;
    Mapping::pair(message.initRoot<typename Mapping::Struct>(), value);

    std::string bytes(capnp::computeSerializedSizeInWords(message) * sizeof(capnp::word), '\0');
    kj::ArrayOutputStream stream{{reinterpret_cast<kj::byte*>(bytes.data()), bytes.size()}};
    capnp::writeMessage(stream, message);
    return bytes;
}

/// Returns what `use` makes of the message's root. Throws a DecodeError.
template <typename Struct, typename Use>
auto with_root(std::string_view bytes, Use use) {
    const std::size_t count = bytes.size() / sizeof(capnp::word);
    if (count == 0) throw DecodeError{"It is empty."};
    auto words = kj::heapArray<capnp::word>(count);
    std::memcpy(static_cast<void*>(words.begin()), bytes.data(), count * sizeof(capnp::word));
    try {
        // The limit keeps a small message from unfolding into a huge value.
        capnp::FlatArrayMessageReader message{words, {.traversalLimitInWords = 2 * count + 64}};
        return use(message.getRoot<Struct>());
    } catch (const kj::Exception& error) {
        throw DecodeError{error.getDescription().cStr()};
    }
}

template <typename Value>
Value decode(std::string_view bytes) {
    using Mapping = mapping::Mapping<Value>;
    return with_root<typename Mapping::Struct>(bytes, [](auto root) {
        Value value;
        Mapping::pair(root, value);
        return value;
    });
}

}  // namespace tercet

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, not expressions.

/// For use in namespace tercet::mapping.
#define TERCET_MAPPING(Type)                           \
    template <>                                        \
    struct Mapping<Type> {                             \
        using Struct = wire::Type;                     \
        template <typename Parent, typename Value>     \
        static void pair(Parent parent, Value& value); \
    };                                                 \
    template <typename Parent, typename Value>         \
    void Mapping<Type>::pair([[maybe_unused]] Parent parent, [[maybe_unused]] Value& value)

#define TERCET_FIELD(member, Name)                                                          \
    transfer(                                                                               \
        value.member, parent, [](auto in) { return in.get##Name(); },                       \
        [](auto in) { return in.has##Name(); }, [](auto out, auto x) { out.set##Name(x); }, \
        [](auto out, auto... size) { return out.init##Name(size...); })

/// One alternative of a std::variant member, and the union field that is named after its type.
#define TERCET_CHOICE(member, Type)                                  \
    transfer_choice<Type>(                                           \
        value.member, parent, [](auto in) { return in.is##Type(); }, \
        [](auto in) { return in.get##Type(); }, [](auto out) { return out.init##Type(); })

/// For use in namespace tercet.
#define TERCET_CODEC(Type)                          \
    template std::string encode<Type>(const Type&); \
    template Type decode<Type>(std::string_view)

// NOLINTEND(bugprone-macro-parentheses)
