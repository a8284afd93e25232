#include "pipeline/fields.h"

#include <algorithm>

#include "runtime/error.h"
#include "runtime/text.h"

namespace basilar {

std::string Field::allowed() const {
  if (limits.max < kUnbounded) return concat("from ", limits.min, " to ", limits.max);
  if (limits.min == kPositive.min) return "a positive number";
  return limits.min > -kUnbounded ? concat("at least ", limits.min) : join(choices);
}

const Value* Fields::find(std::string_view name) const {
  const auto entry = given_.find(name);
  const bool set = entry != given_.end() && !std::holds_alternative<std::monostate>(entry->second);
  return set ? &entry->second : nullptr;
}

void Fields::add(Field field) {
  std::span<const double> numbers;
  if (const auto* list = std::get_if<std::vector<double>>(&field.value)) numbers = *list;
  if (const auto* number = std::get_if<double>(&field.value)) numbers = {number, 1};
  for (double number : numbers) {
    require(std::isfinite(number), field.name, " must be finite, not ", number);
    if (number >= field.limits.min && number <= field.limits.max) continue;
    fail(field.name, " must be ", field.allowed(), ", not ", number,
         field.unit.empty() ? "" : concat(" (in ", field.unit, ")"));
  }
  fields_.push_back(std::move(field));
}

int Fields::choose(Field field, int chosen) {
  const std::vector<std::string>& known = field.choices;
  if (const Value* value = find(field.name)) {
    const auto* text = std::get_if<std::string>(value);
    require(text, field.name, " must be one of: ", join(known));
    const auto match = std::ranges::find(known, lower(*text), lower);
    if (match == known.end()) fail(field.name, " cannot be '", *text, "';", suggest(*text, known));
    chosen = static_cast<int>(match - known.begin());
  }
  field.value = known.at(chosen);
  fields_.push_back(std::move(field));
  return chosen;
}

std::vector<Field> Fields::finish() {
  for (const auto& [name, value] : given_) {
    if (std::ranges::count(fields_, name, &Field::name) > 0) continue;
    std::vector<std::string> names;
    for (const Field& field : fields_) names.emplace_back(field.name);
    fail("there is no parameter '", name, "';", suggest(name, names));
  }
  return std::move(fields_);
}

}  // namespace basilar
