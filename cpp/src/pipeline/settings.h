// From named settings, which may be text, to the types of parameters.
#pragma once

#include <span>

#include "basilar/model.h"

namespace basilar {

// From words of the form name=value.
Settings parse_settings(std::span<const std::string_view> words);

// `name` is for messages. A single number gives a list of one.
void read_setting(std::string_view name, const Value& value, bool& field);
void read_setting(std::string_view name, const Value& value, int& field);
void read_setting(std::string_view name, const Value& value, double& field);
void read_setting(std::string_view name, const Value& value, std::string& field);
void read_setting(std::string_view name, const Value& value, std::vector<double>& field);
void read_setting(std::string_view name, const Value& value, std::vector<int>& field);

}  // namespace basilar
