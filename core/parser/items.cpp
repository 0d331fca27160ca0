// Item constructors.
#include "parser/items.h"

namespace gramask {

using enum ItemKind;

Items::Items(Arena& arena, Work& work, Terms& terms, bool sorts_keys)
    : arena_(arena),
      work_(work),
      terms_(terms),
      max_token_length_(terms.max_token_length().chars),
      sorts_keys_(sorts_keys),
      table_(arena),
      indexes_(arena),
      used_sets_(arena),
      quotings_(arena),
      done_(intern({.kind = kDone})) {}

const Item* Items::intern(const ItemKey& key) {
  const uint64_t hash = hash_bytes(&key, sizeof key);
  const bool has_newer_term = key.is_text() && key.term()->serial > key.tail->serial;
  const InlineBucket& bucket = has_newer_term ? key.term()->items
                               : key.tail     ? key.tail->items
                                              : InlineBucket::none();
  const auto equal = [&](const ItemKey& other) { return !std::memcmp(&key, &other, sizeof key); };
  return table_.intern(bucket, hash, equal, [&] { return new_item(key); });
}

Item Items::new_item(const ItemKey& key) {
  Item item{key};
  item.serial = arena_.next_serial();
  item.counted = key.tail && key.tail->counted;
  if (key.is_text()) item.counted |= key.quota || key.term()->counted;
  if (key.kind == kRepeat) {
    item.counted |= (key.high == kUnbounded ? key.low : key.high) > max_token_length_;
    item.is_star = key.low == 0 && key.high == kUnbounded && key.tail == done_;
  }
  item.has_values = key.has_state() || (key.kind == kScopeEnd && key.detail) ||
                    (key.tail && key.tail->has_values);
  item.counts_rounds = (key.tail && key.tail->counts_rounds) ||
                       (key.kind == kRepeat && (key.high == kUnbounded ? key.low : key.high) > 1);
  item.ranged =
      item.counts_rounds || (key.tail && key.tail->ranged) || (key.is_text() && key.term()->ranged);
  if (key.kind == kClimb) item.is_star = key.low == 0;
  return item;
}

// Items name a quoting by its address, so equal quotings must be one object.
const Quoting& Items::shared(const Quoting& quoting) {
  const auto equal = [&](const Quoting& other) {
    return !std::memcmp(&quoting, &other, sizeof other);
  };
  const uint64_t hash = hash_bytes(&quoting, sizeof quoting);
  return *quotings_.intern(hash, equal, [&] { return quoting; });
}

const Item* Items::at(const Node* node, const Item* tail) {
  switch (node->kind) {
    case NodeKind::kEmpty:
      return tail;
    case NodeKind::kLiteral:
      return literal(kLiteral, node->text, tail);
    case NodeKind::kMarker:
      return literal(kMarker, node->text, tail);
    case NodeKind::kSpecialText:
      if (node->child()->kind == NodeKind::kTokenLimited) break;
      if (node->child()->kind == NodeKind::kLiteral)
        return literal(kSpecial, node->child()->text, tail);
      return text(terms_.of(node->child()), Quoting::special_utf8(), 0, tail);
    case NodeKind::kQuoted:
      return text(terms_.of(node->child()), shared(Quoting::of(node)), 0, tail);
    case NodeKind::kTokens:
      return intern({.kind = kTokens, .subject = node, .tail = tail});
    case NodeKind::kAction:
      return intern({.kind = kAction, .subject = node, .tail = tail});
    case NodeKind::kMembers:
      return members_start(node, tail);
    case NodeKind::kScope:
      return at(node->child(), scope_end(node, tail));
    default:
      break;
  }
  if (node->regular && !node->plain) return text(terms_.of(node), Quoting::plain_utf8(), 0, tail);
  if (node->kind == NodeKind::kRepeat)
    return repeat(node->child(), node->at_least, node->at_most, tail);
  return intern({.kind = kNode, .subject = node, .tail = tail});
}

const Item* Items::literal(ItemKind kind, std::string_view bytes, const Item* tail) {
  static constexpr auto kEveryByte = [] {
    std::array<char, 256> all{};
    for (int byte = 0; byte < 256; ++byte) all[byte] = char(byte);
    return all;
  }();
  if (bytes.empty()) return tail;
  // Many tokens run past a literal's last byte, so all literals share that step.
  if (bytes.size() == 1) bytes = {&kEveryByte[uint8_t(bytes[0])], 1};
  return intern(
      {.kind = kind, .low = uint32_t(bytes.size()), .subject = bytes.data(), .tail = tail});
}

const Item* Items::skip(const Item* scan, uint32_t count) {
  const std::string_view bytes(static_cast<const char*>(scan->subject), scan->low);
  return literal(scan->kind, bytes.substr(count), scan->tail);
}

const Item* Items::text(const Term* term, const Quoting& quoting, uint32_t quota,
                        const Item* tail) {
  if (term == terms_.empty() && !quoting.is_quoted()) return tail;
  return intern({.kind = kText, .quota = quota, .subject = term, .detail = &quoting, .tail = tail});
}

// Only a closure holds this item, so one that tops a stack has read some of its text.
const Item* Items::limited_text(const Node* limited, const Quoting& quoting, const Item* tail) {
  if (limited->children.size() > 1)
    tail = intern({.kind = kEnding, .subject = terms_.of(limited->children[1]), .tail = tail});
  return text(terms_.of(limited->child()), quoting, limited->at_most + 1, tail);
}

const Item* Items::repeat(const Node* body, uint32_t at_least, uint32_t at_most, const Item* tail) {
  if (at_most == 0) return tail;
  return intern({.kind = kRepeat, .low = at_least, .high = at_most, .subject = body, .tail = tail});
}

const Item* Items::scope_end(const Node* scope, const Item* tail) {
  return intern({.kind = kScopeEnd, .subject = scope, .tail = tail});
}

const Item* Items::child_onward(const Node* sequence, uint32_t index, const Item* tail) {
  const size_t left = sequence->children.size() - index;
  if (left < 2) return left ? at(sequence->children[index], tail) : tail;
  return intern({.kind = kNode, .low = index, .subject = sequence, .tail = tail});
}

const Item* Items::alone(const Item* scan) {
  if (scan->tail == done_) return scan;
  ItemKey key = *scan;
  key.tail = done_;
  return intern(key);
}

const Item* Items::read(const Item* scan, int byte, ByteRange& alike) {
  if (scan->is_literal()) {
    alike.split_at(scan->bytes()[0], byte);
    return scan->bytes()[0] == byte ? skip(scan, 1) : nullptr;
  }
  if (scan->kind == kKeys) {
    const char only = byte;
    std::string_view bytes(&only, 1);
    return alike.narrow(byte, byte), read_keys(scan, bytes);
  }
  if (!scan->is_text()) return nullptr;
  return scan->kind == kText ? read_text(scan, byte, alike) : read_partial(scan, byte, alike);
}

// Every round of a repeat takes a byte at least, so a token sees no more rounds than it has bytes.
const Item* Items::clamp(const Item* item) {
  if (!item->counted) return item;
  if (item->clamped) return item->clamped;
  work_.descend(4);
  ItemKey key = *item;
  key.tail = clamp(key.tail);
  if (key.is_text()) {
    key.subject = terms_.clamp(key.term());
    key.quota = 0;
  } else if (key.kind == kRepeat) {
    key.low = std::min(key.low, max_token_length_ + 1);
    if (key.high > max_token_length_) key.high = kUnbounded;
  }
  return item->clamped = intern(key);
}

}  // namespace gramask
