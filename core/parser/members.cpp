#include "parser/members.h"

namespace gramask {
namespace {

constexpr size_t kMinKeys = 2;

// Empty if it begins with no literal.
std::string_view key_of(const Node* element) {
  if (element->kind == NodeKind::kSequence) element = element->child();
  return element->kind == NodeKind::kLiteral ? std::string_view(element->text) : "";
}

}  // namespace

NextElements::NextElements(const ItemKey& members, const MembersIndex& index)
    : members_(members),
      index_(index),
      unused_(members.node()->element_count() - members.low),
      required_(index.required_from[members.low]) {
  const auto* used = static_cast<const UsedElements*>(members.detail);
  for (size_t word = 0; word < index.required.size(); ++word) {
    const uint64_t bits = used ? (*used)[word] : 0;
    unused_ -= std::popcount(bits);
    required_ -= std::popcount(bits & index.required[word]);
    awaits_early_ |= index.early[word] & ~bits;
  }
}

bool NextElements::has(uint32_t element) const {
  const Node* node = members_.node();
  const Mode mode = node->mode(element);
  const bool is_new = !is_used(members_, element);
  if (element < members_.low || (!is_new && mode != Mode::kRepeated)) return false;
  uint32_t passed_over = 0;  // which gives an ordered element up
  if (!node->stands_anywhere(element)) {
    const uint32_t place = std::min(element, node->index);
    if (place > index_.next_required[members_.low] || (element >= node->index && awaits_early_))
      return false;
    passed_over = place - members_.low;
  }
  const uint32_t quota = members_.quota + (is_new && members_.quota < node->at_least);
  const uint32_t more = needed(required_ - (mode == Mode::kRequired), quota);
  return (index_.is_endless || more <= unused_ - passed_over - is_new) &&
         (node->at_most == kUnbounded || uint64_t{members_.high} + 1 + more <= node->at_most);
}

ItemKey NextElements::after(uint32_t element) const {
  const Node* node = members_.node();
  ItemKey next = members_;
  next.phase = kSeparatorOrEnd;
  if (!node->stands_anywhere(element)) next.low = std::min(element + 1, node->index);
  next.quota += !is_used(members_, element) && members_.quota < node->at_least;
  next.high += node->at_most != kUnbounded;
  return next;
}

const Item* Items::members_start(const Node* members, const Item* tail) {
  return intern(
      {.kind = ItemKind::kMembers, .phase = kFirstElementOrEnd, .subject = members, .tail = tail});
}

MembersIndex Items::make_index(const Node* node) {
  const uint32_t count = node->element_count(), words = (count + 63) / 64;
  work_.spend(10 * count);
  uint32_t* required_from = arena_.allocate<uint32_t>(count + 1);
  uint32_t* next_required = arena_.allocate<uint32_t>(count + 1);
  uint64_t* bits = arena_.allocate<uint64_t>(2 * words);
  std::fill_n(bits, 2 * words, 0);
  required_from[count] = 0, next_required[count] = node->index;
  MembersIndex index{.required_from = {required_from, count + 1},
                     .next_required = {next_required, count + 1},
                     .required = {bits, words},
                     .early = {bits + words, words}};
  Key* keys = arena_.allocate<Key>(count);
  uint32_t* others = arena_.allocate<uint32_t>(count);
  size_t key_count = 0, other_count = 0;
  for (uint32_t i = count; i--;) {
    const bool is_required = node->mode(i) == Mode::kRequired;
    required_from[i] = required_from[i + 1] + is_required;
    next_required[i] = is_required && i < node->index ? i : next_required[i + 1];
    bits[i >> 6] |= uint64_t{is_required} << (i & 63);
    bits[words + (i >> 6)] |= uint64_t{node->is_early(i)} << (i & 63);
    index.is_endless |= node->mode(i) == Mode::kCounted;
    if (next_required[i] == i && i < node->index) continue;
    const std::string_view key = sorts_keys_ ? key_of(node->children[i]) : "";
    key.empty() ? void(others[other_count++] = i) : void(keys[key_count++] = {key, i});
  }
  std::ranges::sort(keys, keys + key_count, {}, &Key::text);
  size_t kept = 0;
  for (size_t i = 0; i < key_count; ++i) {
    const bool is_prefix = i + 1 < key_count && keys[i + 1].text.starts_with(keys[i].text);
    is_prefix || key_count < kMinKeys ? void(others[other_count++] = keys[i].element)
                                      : void(keys[kept++] = keys[i]);
  }
  index.keys = {keys, kept};
  index.others = {others, other_count};
  return index;
}

const MembersIndex& Items::index_of(const Node* members) {
  return *indexes_.get(members, 0, [&] { return arena_.make(make_index(members)); });
}

NextElements Items::next_elements(const Item* members) {
  return {*members, index_of(members->node())};
}

const Item* Items::after_element(const NextElements& elements, uint32_t element) {
  ItemKey next = elements.after(element);
  const Node* node = next.node();
  const Mode mode = node->mode(element);
  const bool matters =
      mode == Mode::kRepeated ? next.quota < node->at_least : mode != Mode::kCounted;
  if (element >= node->index && !is_used(next, element) && matters) {
    used_.assign((node->element_count() + 63) / 64, 0);
    if (next.detail)
      std::ranges::copy(*static_cast<const UsedElements*>(next.detail), used_.begin());
    used_[element >> 6] |= uint64_t{1} << (element & 63);
    work_.spend(used_.size());
    const auto equal = [&](UsedElements other) { return std::ranges::equal(other, used_); };
    next.detail = used_sets_.intern(hash_values(std::span(used_)), equal,
                                    [&] { return arena_.copy<uint64_t>(used_); });
  }
  return intern(next);
}

const Item* Items::in_key(const NextElements& elements, const Key& key, size_t offset) {
  const Item* then = after_element(elements, key.element);
  const Node* element = then->node()->children[key.element];
  if (element->kind == NodeKind::kSequence) then = child_onward(element, 1, then);
  return literal(ItemKind::kLiteral, key.text.substr(offset), then);
}

const Item* Items::read_keys(const Item* scan, std::string_view& bytes) {
  List<Key> keys = keys_of(scan);
  size_t offset = scan->low;
  do {
    keys = keys_with(keys, offset++, bytes[0]);
    bytes.remove_prefix(1);
  } while (!bytes.empty() && !keys.empty() && offset < keys[0].text.size());
  const NextElements elements = next_elements(scan->tail);
  const auto may_come = [&](const Key& key) { return elements.has(key.element); };
  const auto first = std::ranges::find_if(keys, may_come);
  work_.spend(4 + (first - keys.begin()) / 4);
  if (first == keys.end()) return nullptr;
  if (std::none_of(first + 1, keys.end(), may_come)) return in_key(elements, *first, offset);
  return intern({.kind = ItemKind::kKeys,
                 .low = uint32_t(offset),
                 .high = uint32_t(keys.size()),
                 .subject = keys.data(),
                 .tail = scan->tail});
}

std::vector<const Item*> Items::each_key(const Item* scan) {
  const NextElements elements = next_elements(scan->tail);
  work_.spend(10 * scan->high);
  std::vector<const Item*> literals;
  for (const Key& key : keys_of(scan))
    if (elements.has(key.element)) literals.push_back(in_key(elements, key, scan->low));
  return literals;
}

Items::Nullable Items::predict_members(const Item* item) {
  const Node *node = item->node(), *separator = node->children.back();
  const MembersIndex& index = index_of(node);
  const NextElements elements(*item, index);
  work_.spend(index.required.size() + index.others.size() / 4);
  const uint32_t required = index.next_required[item->low];
  const bool has_required = required < node->index && elements.has(required);
  const auto may_come = [&](uint32_t element) { return elements.has(element); };

  if (item->phase == kSeparatorOrEnd &&
      (has_required || std::ranges::any_of(index.others, may_come) ||
       elements.has_any(index.keys))) {
    ItemKey after_separator = *item;
    after_separator.phase = kElement;
    predict_node(separator, intern(after_separator));
  }
  if (item->phase != kSeparatorOrEnd || separator->nullable) {
    const auto predict = [&](uint32_t element) {
      predict_node(node->children[element], after_element(elements, element));
    };
    if (has_required) predict(required);
    for (uint32_t element : index.others)
      if (may_come(element)) predict(element);
    if (elements.has_any(index.keys)) {
      scans_.push_back(intern({.kind = ItemKind::kKeys,
                               .high = uint32_t(index.keys.size()),
                               .subject = index.keys.data(),
                               .tail = item}));
    }
  }
  return item->phase != kElement && elements.may_end();
}

}  // namespace gramask
