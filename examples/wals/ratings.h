// Reads MovieLens's u.data or ratings.csv.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fstream>
#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Users and items are numbered from 0, in the order that they first appear.
struct Rating {
  int user = 0;
  int item = 0;
  double value = 0;
};

struct Ratings {
  int users = 0;
  int items = 0;
  std::vector<Rating> train;
  std::vector<Rating> test;
};

/// False unless the whole text is a finite number.
template <class Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(static_cast<double>(number));
}

/// The first of tab, semicolon, comma and space that the line has, so that "3,5" among tabs is one bad field, not two.
inline char separator_of(std::string_view line) {
  const std::string_view separators = "\t;, ";
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  return *std::find_first_of(separators.begin(), separators.end() - 1, line.begin(), line.end());
}

/// A separator between quotation marks, as in a film's title, separates nothing.
inline std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == separator && !quoted && (letter != ' ' || !fields.back().empty())) {
      fields.emplace_back();
    } else if (letter != ' ' || !fields.back().empty()) {
      fields.back() += letter;
    }
  }
  for (std::string& field : fields) {
    field.erase(field.find_last_not_of(" \t\r") + 1);
  }
  while (!fields.empty() && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

/// Where the fields are in a row. Without a header they are as in u.data.
struct Columns {
  std::size_t user = 0;
  std::size_t item = 1;
  std::size_t rating = 2;
  std::size_t most = 4;  ///< One more would be a decimal comma.
};

/// A row of ratings has numbers, even a faulty one.
inline bool is_header(const std::vector<std::string>& fields) {
  double number = 0;
  return std::ranges::none_of(fields, [&number](std::string_view field) { return parse(field, number); });
}

/// "movieid" for "movieId", "Movie ID" and "movie_id".
inline std::string plain_name(std::string_view heading) {
  std::string name;
  for (const char letter : heading) {
    if (letter != ' ' && letter != '_' && letter != '-') {
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return name;
}

/// Throws, after `place`, which columns the header lacks or has twice.
inline Columns columns_of(const std::vector<std::string>& header, const std::string& place) {
  std::string faults;
  const auto find = [&](const std::string& usual, const std::vector<std::string>& names) {
    const auto is_it = [&names](std::string_view heading) {
      return std::ranges::count(names, plain_name(heading)) > 0;
    };
    if (const auto count = std::ranges::count_if(header, is_it); count != 1) {
      faults +=
          (faults.empty() ? "" : ", and ") + std::string(count == 0 ? "no " : "more than one ") + usual + " column";
    }
    return static_cast<std::size_t>(std::ranges::find_if(header, is_it) - header.begin());
  };
  Columns columns{find("userId", {"userid", "user"}), find("movieId", {"movieid", "movie", "itemid", "item"}),
                  find("rating", {"rating", "ratings"}), header.size()};
  if (!faults.empty()) {
    throw std::runtime_error(place + "the header has " + faults);
  }
  return columns;
}

/// Holds out a tenth, the same one on every system: std::shuffle's order is not specified.
inline void hold_out(Ratings& ratings) {
  std::mt19937 random(1);
  for (std::size_t left = ratings.train.size() / 10; left > 0; --left) {
    std::swap(ratings.train[random() % ratings.train.size()], ratings.train.back());
    ratings.test.push_back(ratings.train.back());
    ratings.train.pop_back();
  }
}

/// As std::getline, but a line may also end with CR alone, as in a CSV file that Excel saved on a Mac.
inline bool read_line(std::istream& file, std::string& line) {
  line.clear();
  char letter = 0;
  while (file.get(letter) && letter != '\n' && (letter != '\r' || file.peek() == '\n')) {
    line += letter;
  }
  return file || !line.empty();
}

inline Ratings read_ratings(const std::string& path) {
  std::ifstream file(path);
  Ratings ratings;
  std::map<long long, int> users;
  std::map<long long, int> items;
  std::map<std::pair<int, int>, int> line_of_pair;
  Columns columns;
  std::optional<char> separator;  // The header's, since a title may hold another.
  std::string line;
  for (int number = 1; read_line(file, line); ++number) {
    line.erase(0, line.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    const auto fields = fields_of(line, separator.value_or(separator_of(line)));
    const auto place = [&] { return path + ", line " + std::to_string(number) + ": "; };
    if (fields.empty()) {
      continue;
    }
    if (ratings.train.empty() && is_header(fields)) {
      columns = columns_of(fields, place());
      separator = separator_of(line);
      continue;
    }
    long long user = 0;
    long long item = 0;
    double value = 0;
    const auto read = [&](std::size_t column, auto& into, const std::string& expected) {
      if (column >= fields.size() || !parse(fields[column], into)) {
        throw std::runtime_error(place() + "expected " + expected + " in column " + std::to_string(column + 1));
      }
    };
    read(columns.user, user, "a user's whole number");
    read(columns.item, item, "an item's whole number");
    read(columns.rating, value, "a rating such as 3.5");
    if (fields.size() > columns.most) {
      throw std::runtime_error(place() + "expected at most " + std::to_string(columns.most) + " columns");
    }
    const Rating rating{users.emplace(user, static_cast<int>(users.size())).first->second,
                        items.emplace(item, static_cast<int>(items.size())).first->second, value};
    if (const auto [earlier, is_new] = line_of_pair.emplace(std::pair(rating.user, rating.item), number); !is_new) {
      throw std::runtime_error(place() + "this user has rated this item before, in line " +
                               std::to_string(earlier->second));
    }
    ratings.train.push_back(rating);
  }
  if (!file.eof()) {
    throw std::runtime_error("cannot read " + path);
  }
  if (ratings.train.size() < 10) {
    throw std::runtime_error(path + " has fewer than 10 ratings, too few to hold a tenth out");
  }
  ratings.users = static_cast<int>(users.size());
  ratings.items = static_cast<int>(items.size());
  hold_out(ratings);
  return ratings;
}
