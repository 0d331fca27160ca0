#include "values/value_set.h"

namespace gramask {
namespace {

using Branch = RadixNode::Branch;

const RadixNode* with_child(RadixNode parent, const RadixNode* child, Arena& arena) {
  const Branch added{uint8_t(child->label[0]), child};
  const List<Branch> old = parent.branches;
  const auto place = std::ranges::lower_bound(old, added.byte, {}, &Branch::byte);
  const bool replaces = place != old.end() && place->byte == added.byte;
  const size_t count = old.size() + !replaces;
  Branch* branches = arena.allocate<Branch>(count);
  Branch* middle = std::copy(old.begin(), place, branches);
  *middle = added;
  std::copy(place + replaces, old.end(), middle + 1);
  parent.branches = {branches, count};
  return arena.make(parent);
}

// Gives `root` itself if nothing changes. Its label is empty.
const RadixNode* inserted(const RadixNode* root, std::string_view key, bool is_member,
                          Arena& arena) {
  std::vector<RadixNode> path;
  for (const RadixNode* node = root; node;) {
    const size_t common = std::ranges::mismatch(node->label, key).in2 - key.begin();
    key.remove_prefix(common);
    if (key.empty() && (!is_member || (common == node->label.size() && node->is_member)))
      return root;
    if (common < node->label.size()) {
      const RadixNode* rest =
          arena.make(RadixNode{node->label.substr(common), node->branches, node->is_member});
      node = with_child({node->label.substr(0, common)}, rest, arena);
    }
    path.push_back(*node);
    node = key.empty() ? nullptr : node->child(key[0]);
  }
  if (!key.empty()) path.push_back({{arena.copy<char>(key).data(), key.size()}});
  path.back().is_member = is_member;
  const RadixNode* made = arena.make(path.back());
  for (size_t i = path.size() - 1; i--;) made = with_child(path[i], made, arena);
  return made;
}

}  // namespace

bool ValueSet::contains(std::string_view text) const {
  for (const RadixNode* node = root; node && text.starts_with(node->label);) {
    text.remove_prefix(node->label.size());
    if (text.empty()) return node->is_member;
    node = node->child(text[0]);
  }
  return false;
}

ValueSet ValueSet::with(std::string_view text, bool is_member, Arena& arena) const {
  static constexpr RadixNode kNoMembers{};
  ValueSet grown{root ? root : &kNoMembers, size + is_member, longest};
  if (is_member) grown.root = inserted(grown.root, text, true, arena);
  uint32_t length = 0;
  for (size_t begin = 0, end; begin < text.size(); begin = end) {
    const bool is_scalar = uint8_t(text[begin]) < mark::kList;
    end = is_scalar ? std::min(text.find(char(mark::kEnd), begin), text.size() - 1) + 1 : begin + 1;
    const bool is_number = uint8_t(text[begin]) == mark::kNumber;
    length += is_number ? 1 : end - begin;
    if (is_scalar && !is_number)
      grown.root = inserted(grown.root, text.substr(begin, end - begin), false, arena);
  }
  grown.longest = std::max(longest, length);
  return grown;
}

Cursor Cursor::start(const ValueSet& set, const ValueSyntax& syntax, std::string& normal) {
  const size_t before = normal.size();
  Cursor cursor{.node = set.root, .lexer = Lexer::start(syntax, normal)};
  if (cursor.node && normal.size() > before) cursor.follow(normal.back(), set);
  return cursor;
}

void Cursor::follow(uint8_t byte, const ValueSet& set) {
  if (is_in_number) return void(is_in_number = byte != mark::kEnd);
  is_in_number = byte == mark::kNumber;
  is_in_first_word &= byte <= mark::kString;
  if (++length > set.longest) {
    node = nullptr;
  } else if (byte >= mark::kList || is_in_number) {
    return;
  } else if (offset == node->label.size()) {
    node = node->child(byte), offset = 1;
  } else if (uint8_t(node->label[offset++]) != byte) {
    node = nullptr;
  }
  if (!node) *this = {.lexer = lexer};
  if (node && byte == mark::kEnd) node = set.root, offset = 0;
}

}  // namespace gramask
