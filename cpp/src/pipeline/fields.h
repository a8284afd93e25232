// The one declaration of each parameter. Settings, checks, `basilar models` and the manual's tables
// all come from it. Its default is that of the struct which holds it.
#pragma once

#include <limits>
#include <optional>

#include "pipeline/settings.h"

namespace basilar {

inline constexpr double kUnbounded = std::numeric_limits<double>::max();

// Of a number, or of each in a list.
struct Limits {
  double min = -kUnbounded, max = kUnbounded;
};
inline constexpr Limits kPositive = {std::numeric_limits<double>::denorm_min()}, kNotNegative = {0},
                        kFraction = {0, 1};

struct Field {
  std::string_view name, help, unit;
  Limits limits;
  std::string_view type;  // "bool", "int", "float", "str" or "list"
  Value value;
  std::vector<std::string> choices = {};

  // "from 0 to 1", "hann, hamming, none", or nothing if any value will do.
  std::string allowed() const;
};

// A struct's parameters are listed as calls of this. Each takes its setting, if one is given, and
// refuses a value outside its range.
class Fields {
 public:
  explicit Fields(const Settings& given) : given_(given) {}

  template <class T>
  void operator()(std::string_view name, T& field, std::string_view help,
                  std::string_view unit = "", Limits limits = {}) {
    add({name, help, unit, limits, type_of(field), take(name, field)});
  }

  // `spellings` are in the order of the enumerators, and match in any letter case.
  template <class Enum>
  void choice(std::string_view name, Enum& field, std::string_view help,
              std::vector<std::string> spellings) {
    field = static_cast<Enum>(
        choose({name, help, "", {}, "str", {}, std::move(spellings)}, static_cast<int>(field)));
  }

  const Value* find(std::string_view name) const;

  // Refuses settings that named no parameter.
  std::vector<Field> finish();

 private:
  template <class T>
  Value take(std::string_view name, T& field) const {
    if (const Value* value = find(name)) read_setting(name, *value, field);
    if constexpr (std::is_same_v<T, int>) {
      return static_cast<double>(field);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return field;
    } else {
      return field.empty() ? Value{} : std::vector<double>(field.begin(), field.end());
    }
  }

  template <class T>
  Value take(std::string_view name, std::optional<T>& field) const {
    if (find(name)) field.emplace();
    return field ? take(name, *field) : Value{};
  }

  template <class T>
  static std::string_view type_of(const T&) {
    if constexpr (requires(T optional) { optional.has_value(); })
      return type_of(typename T::value_type{});
    return std::is_same_v<T, bool>          ? "bool"
           : std::is_same_v<T, int>         ? "int"
           : std::is_same_v<T, double>      ? "float"
           : std::is_same_v<T, std::string> ? "str"
                                            : "list";
  }

  void add(Field field);
  int choose(Field field, int chosen);

  const Settings& given_;
  std::vector<Field> fields_;
};

// Changes a struct by `settings` and checks it, through the declare_fields(struct, Fields) of its
// type.
template <class Parameters>
std::vector<Field> apply_settings(Parameters&& parameters, const Settings& settings = {}) {
  Fields fields(settings);
  declare_fields(parameters, fields);
  return fields.finish();
}

}  // namespace basilar
