// Numbers that cannot be mixed up with one another.
#pragma once

#include <compare>
#include <concepts>

namespace tercet {

/// A number that only names something.
template <typename Tag, typename Rep>
class Id {
public:
    constexpr Id() = default;
    constexpr explicit Id(Rep value) : value_(value) {}

    constexpr Rep value() const { return value_; }
    constexpr auto operator<=>(const Id&) const = default;
    constexpr Id operator+(Rep offset) const { return Id{static_cast<Rep>(value_ + offset)}; }
    constexpr Rep operator-(Id other) const { return value_ - other.value_; }

private:
    Rep value_{};
};

/// An amount of something.
template <typename Tag, typename Rep>
class Quantity {
public:
    constexpr Quantity() = default;
    constexpr explicit Quantity(Rep value) : value_(value) {}
    template <std::integral Other>
    static constexpr Quantity of(Other value) {
        return Quantity{static_cast<Rep>(value)};
    }

    constexpr Rep value() const { return value_; }
    constexpr auto operator<=>(const Quantity&) const = default;
    constexpr Quantity operator+(Quantity other) const { return of(value_ + other.value_); }
    constexpr Quantity operator-(Quantity other) const { return of(value_ - other.value_); }
    constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
    constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
    constexpr Quantity operator*(Rep factor) const { return of(value_ * factor); }
    constexpr Quantity operator/(Rep divisor) const { return of(value_ / divisor); }

private:
    Rep value_{};
};

}  // namespace tercet
