// Reads many bytes at once where only literals, keys and quoted texts decide them. The states in
// between would seldom be met again.
#include "parser/builder.h"
#include "parser/members.h"

namespace gramask {
namespace {

constexpr size_t kMaxWays = 4;  // with more, cached transitions are quicker

size_t count_bare(std::string_view bytes, const Quoting& quoting) {
  const auto is_bare = [&](uint8_t byte) { return byte < 0x80 && !quoting.forbidden[byte]; };
  return std::ranges::find_if_not(bytes, is_bare) - bytes.begin();
}

bool is_quoted_text(const Item* item) {
  return item->kind == ItemKind::kText && item->quoting().is_quoted();
}

// The quoted text that is all that a distinct part has left to read, if there is one.
const Item* lone_text_of(const State* part) {
  const bool is_lone = part->edges.size() == 1 && !part->has_empty_stack;
  return is_lone && is_quoted_text(part->edges[0].item) ? part->edges[0].item : nullptr;
}

// How many of these bytes a scan decides by itself: it cannot end before the last of them.
size_t reach_of(const Item* scan, std::string_view bytes) {
  if (scan->is_literal()) return scan->bytes()[0] == uint8_t(bytes[0]) ? scan->low : bytes.size();
  if (scan->kind == ItemKind::kDistinct) scan = lone_text_of(OpenPart::of(scan).state);
  if (scan && is_quoted_text(scan)) return count_bare(bytes, scan->quoting());
  if (!scan || scan->kind != ItemKind::kKeys) return 0;
  size_t read = 0;
  for (List<Key> keys = keys_of(scan); read < bytes.size() && !keys.empty(); ++read) {
    if (keys[0].text.size() == scan->low + read) return read;
    keys = keys_with(keys, scan->low + read, bytes[read]);
  }
  return bytes.size();
}

}  // namespace

// Null if the scan cannot read them.
const Item* Parser::after_run(const Item* scan, std::string_view bytes) {
  if (scan->is_literal()) {
    const bool matches =
        bytes.size() <= scan->low && !std::memcmp(scan->bytes(), bytes.data(), bytes.size());
    return matches ? items_.skip(scan, bytes.size()) : nullptr;
  }
  if (scan->kind == ItemKind::kKeys) return items_.read_keys(scan, bytes);
  if (scan->kind == ItemKind::kDistinct) return after_run(OpenPart::of(scan), bytes);
  const Term* term = terms_.after(scan->term(), bytes);
  if (term == terms_.nothing()) return nullptr;
  return term == scan->term() ? scan : items_.text(term, scan->quoting(), 0, scan->tail);
}

const Item* Parser::after_run(const OpenPart& part, std::string_view bytes) {
  const auto [text, parent] = part.state->edges[0];
  const Item* after = after_run(text, bytes);
  if (!after) return nullptr;
  return distinct_.read(part, bytes, after == text ? part.state : push(after, parent)).goes_on;
}

// A new value needs no watching, so its part can run on until it might end.
const State* Parser::shortcut_in_part(const Edge& edge, std::string_view& bytes) {
  const OpenPart part = OpenPart::of(edge.item);
  const State* inside = part.state;
  size_t read = 0;
  for (const State* next; read < bytes.size(); inside = next, ++read) {
    if ((next = after_byte(inside, bytes[read])) == dead_) return dead_;
    if (next->nullable) break;
  }
  if (read == 0) return nullptr;
  const Item* after = distinct_.read(part, bytes.substr(0, read), inside).goes_on;
  bytes.remove_prefix(read);
  return after ? push(after, edge.parent) : dead_;
}

// Returns null if it does not apply.
const State* Parser::shortcut(const State* state, std::string_view& bytes) {
  if (bytes.size() < 2 || state->edges.size() > kMaxWays ||
      !options_.uses(Optimisation::kShortcuts))
    return nullptr;
  if (const Item* item = state->edges.size() == 1 ? state->edges[0].item : nullptr) {
    if (item->kind == ItemKind::kDistinct && OpenPart::of(item).prefix->cursor.is_new())
      return shortcut_in_part(state->edges[0], bytes);
    if (is_quoted_text(item) && item->term() == terms_.any_text() && !state->has_empty_stack) {
      const size_t read = count_bare(bytes, item->quoting());
      bytes.remove_prefix(read);
      return read ? state : nullptr;
    }
  }

  size_t read = bytes.size();
  for (const Edge& edge : state->edges) {
    const Closure& closure = *edge.item->closure;
    if (closure.nullable || closure.scans.size() + closure.calls.size() > kMaxWays) return nullptr;
    for (const Call& call : closure.calls) {
      if (!call.distinct || !is_quoted_text(call.start)) return nullptr;
      read = std::min(read, reach_of(call.start, bytes));
    }
    for (const Item* scan : closure.scans)
      if ((read = std::min(read, reach_of(scan, bytes))) < 2) return nullptr;
  }
  if (read < 2) return nullptr;

  const std::string_view run = bytes.substr(0, read);
  bytes.remove_prefix(read);
  Builder next(*this);
  for (const auto [item, parent] : state->edges) {
    for (const Item* scan : item->closure->scans)
      if (const Item* after = after_run(scan, run)) next.add(after, parent);
    for (const Call& call : item->closure->calls)
      if (const Item* after = after_run(distinct_.begin(call), run)) next.add(after, parent);
  }
  return next.finish();
}

}  // namespace gramask
