#include "nodes/value_syntax.h"

#include "base/errors.h"

namespace gramask {

void ValueSyntax::assign(std::string_view chars, Role given) {
  for (const uint8_t byte : chars) {
    if (byte >= 0x80 || roles[byte] != kLetter || byte == quoting.closer)
      throw GrammarError("a value syntax is made of ASCII characters, each with one role");
    roles[byte] = given;
  }
}

}  // namespace gramask
