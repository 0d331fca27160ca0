#include "nodes/build.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_set>

#include "base/errors.h"
#include "base/unicode.h"

namespace gramask {
namespace {

using enum NodeKind;

constexpr size_t kLongestJoined = 4096;  // or doubling a literal forty times would ask for 1 TB

// Keeps the first of equal parts, in order: a group's numbering must not depend on addresses.
void drop_repeats(Nodes& parts) {
  if (parts.size() > 16) {
    std::unordered_set<const Node*> seen(2 * parts.size());
    std::erase_if(parts, [&](const NodeRef& part) { return !seen.insert(part).second; });
    return;
  }
  for (size_t i = parts.size(); i-- > 1;)
    if (std::find(parts.begin(), parts.begin() + i, parts[i]) != parts.begin() + i)
      parts.erase(parts.begin() + i);
}

// Comparisons are mostly mispredicted, so a long list is first counted into order by the two bytes
// after its common prefix.
void sort_texts(std::vector<std::string_view>& texts) {
  constexpr size_t kMinForRadix = 48, kKeyBytes = 2;
  if (texts.size() < kMinForRadix) return std::sort(texts.begin(), texts.end());
  size_t shared = texts[0].size();
  for (std::string_view text : texts)
    shared = std::ranges::mismatch(text, texts[0].substr(0, shared)).in1 - text.begin();
  const auto byte_at = [](std::string_view text, size_t i) -> size_t {
    return i < text.size() ? uint8_t(text[i]) : 0;
  };
  std::vector<std::string_view> moved(texts.size());
  for (size_t i = shared + kKeyBytes; i-- > shared; texts.swap(moved)) {
    std::array<uint32_t, 257> starts{};
    for (std::string_view text : texts) ++starts[byte_at(text, i) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::string_view text : texts) moved[starts[byte_at(text, i)]++] = text;
  }
  for (auto first = texts.begin(); first != texts.end();) {
    const auto last = std::find_if(first + 1, texts.end(), [&](std::string_view text) {
      return byte_at(text, shared) != byte_at(*first, shared) ||
             byte_at(text, shared + 1) != byte_at(*first, shared + 1);
    });
    std::sort(std::exchange(first, last), last);
  }
}

void store_words(const std::vector<std::string_view>& texts, NodeContent& content) {
  content.data.reserve(texts.size() + 1);
  size_t bytes = 0;
  for (std::string_view text : texts) bytes += text.size();
  content.text.reserve(bytes);
  for (std::string_view text : texts) {
    content.data.push_back(content.text.size());
    content.text += text;
  }
  content.data.push_back(content.text.size());
}

bool is_nullable(const NodeRef& node) { return node->nullable; }

// A repeat of a repeat as one repeat. Null if a count would overflow, or if the totals leave a gap,
// as those of (a{3,4}){1,2} do. The widest gap is the one after the fewest rounds.
NodeRef multiplied(const Node* inner, uint64_t at_least, uint64_t at_most) {
  const bool is_unbounded = at_most == kUnbounded || inner->at_most == kUnbounded;
  const uint64_t low = at_least * inner->at_least, high = at_most * inner->at_most;
  if (low >= kUnbounded || (high >= kUnbounded && !is_unbounded)) return {};
  if (at_least < at_most && at_least * inner->at_most + 1 < low + inner->at_least) return {};
  return repeat(inner->child(), low, is_unbounded ? kUnbounded : high);
}

}  // namespace

const NodeRef& nothing() {
  static const NodeRef node = intern({.kind = kNothing});
  return node;
}

const NodeRef& empty() {
  static const NodeRef node = intern({.kind = kEmpty, .nullable = true});
  return node;
}

const NodeRef& any_char() {
  static const NodeRef node = chars({{0, kLastChar}});
  return node;
}

const NodeRef& any_text() {
  static const NodeRef node = repeat(any_char(), 0, kUnbounded);
  return node;
}

void require_regular(const Node* node, std::string_view operation) {
  if (!node->regular) throw GrammarError(std::string(operation) + " takes regular parts only");
}

NodeRef literal(std::string_view text) {
  return text.empty() ? empty() : intern({.kind = kLiteral, .text = std::string(text)});
}

NodeRef marker(std::string_view text) {
  return text.empty() ? empty() : intern({.kind = kMarker, .text = std::string(text)});
}

NodeRef words(std::vector<std::string_view> texts) {
  sort_texts(texts);
  texts.erase(std::ranges::unique(texts).begin(), texts.end());
  if (texts.size() < 2) return texts.empty() ? nothing() : literal(texts[0]);
  NodeContent content{.kind = kWords, .nullable = texts[0].empty()};
  store_words(texts, content);
  return intern(std::move(content));
}

NodeRef chars(std::vector<std::pair<uint32_t, uint32_t>> ranges) {
  std::ranges::sort(ranges);
  std::vector<uint32_t> data;
  for (const auto& [first, last] : ranges) {
    if (first > last || last > kLastChar) throw GrammarError("not a range of code points");
    without_surrogates(first, last, [&](uint32_t from, uint32_t to) {
      if (data.empty() || from > data.back() + 1) {
        data.insert(data.end(), {from, to});
      } else {
        data.back() = std::max(data.back(), to);
      }
    });
  }
  return data.empty() ? nothing() : intern({.kind = kChars, .data = std::move(data)});
}

NodeRef sequence(Nodes parts) {
  std::erase(parts, empty());
  size_t kept = 0;
  for (size_t i = 0, end; i < parts.size(); i = end) {
    if (parts[i]->kind == kNothing) return nothing();
    end = i + 1;
    for (size_t bytes = parts[i]->text.size();
         parts[i]->kind == kLiteral && end < parts.size() && parts[end]->kind == kLiteral &&
         (bytes += parts[end]->text.size()) <= kLongestJoined;)
      ++end;
    if (end > i + 1) {
      std::string joined;
      for (size_t j = i; j < end; ++j) joined += parts[j]->text;
      parts[i] = literal(joined);
    }
    std::swap(parts[kept++], parts[i]);
  }
  parts.resize(kept);
  if (kept < 2) return kept ? parts[0] : empty();
  const bool nullable = std::ranges::all_of(parts, is_nullable);
  return intern({.kind = kSequence, .nullable = nullable, .children = std::move(parts)});
}

NodeRef choice(Nodes parts) {
  std::erase(parts, nothing());
  drop_repeats(parts);
  if (parts.size() < 2) return parts.empty() ? nothing() : parts[0];
  if (std::ranges::count(parts, any_text()) && std::ranges::all_of(parts, &Node::regular))
    return any_text();
  const bool nullable = std::ranges::any_of(parts, is_nullable);
  return intern({.kind = kChoice, .nullable = nullable, .children = std::move(parts)});
}

NodeRef repeat(NodeRef part, uint32_t at_least, uint32_t at_most) {
  if (at_least > at_most) return nothing();
  if (at_most == 0 || part->kind == kEmpty) return empty();
  if (part->kind == kNothing) return at_least ? nothing() : empty();
  if (at_most == 1 && at_least == 1) return part;
  if (part->nullable && !part->looks) at_least = 0;
  if (part->kind == kRepeat)
    if (NodeRef product = multiplied(part, at_least, at_most)) return product;
  return intern({.kind = kRepeat,
                 .nullable = at_least == 0 || part->nullable,
                 .at_least = at_least,
                 .at_most = at_most,
                 .children = {part}});
}

NodeRef lookahead(NodeRef part) {
  require_regular(part, "a lookahead");
  if (part->kind == kNothing) return part;
  return intern({.kind = kLookahead, .nullable = part->nullable, .children = {part}});
}

NodeRef quoted(NodeRef part, const Quoting& quoting) {
  require_regular(part, "quoting");
  if (part->kind == kNothing) return part;
  std::string text(reinterpret_cast<const char*>(&quoting), sizeof quoting);
  return intern({.kind = kQuoted, .children = {part}, .text = std::move(text)});
}

NodeRef token_limited(NodeRef part, uint32_t max_tokens, NodeRef ending) {
  if (part->scoped) throw GrammarError("a token budget cannot hold an action");
  Nodes children{part};
  if (ending && ending->kind != kEmpty) {
    children.push_back(ending);
    for (const NodeRef& child : children) require_regular(child, "a token budget with an ending");
  }
  if (part->kind == kNothing || part->kind == kEmpty || max_tokens == kUnbounded) return part;
  if (max_tokens == 0 && part->nullable) return empty();
  return intern({.kind = kTokenLimited,
                 .nullable = part->nullable,
                 .at_most = max_tokens,
                 .children = std::move(children)});
}

NodeRef distinct(NodeRef part, const ValueSyntax& syntax) {
  if (part->nullable || part->scoped || part->names_tokens || part->limits_tokens)
    throw GrammarError(
        "a distinct part cannot be empty, or hold an action, a token set or a token limit");
  if (part->kind == kNothing) return part;
  std::string text(reinterpret_cast<const char*>(&syntax), sizeof syntax);
  return intern({.kind = kDistinct, .children = {part}, .text = std::move(text)});
}

NodeRef distinct_scope(NodeRef body, uint32_t at_least, std::vector<std::string_view> scarce) {
  if (body->scoped) throw GrammarError("a scope of distinct values cannot hold an action");
  if (!body->has_distinct) return body;
  NodeContent content{.kind = kScope, .nullable = body->nullable, .at_least = at_least};
  content.children = {body};
  sort_texts(scarce);
  store_words(scarce, content);
  return intern(std::move(content));
}

NodeRef call(NodeRef part) {
  const NodeKind kind = part->kind;
  if (kind == kNothing || kind == kEmpty || kind == kCall || kind == kRule) return part;
  return intern({.kind = kCall, .nullable = part->nullable, .children = {part}});
}

NodeRef ref(uint32_t index) { return intern({.kind = kRef, .index = index}); }

NodeRef tokens(std::vector<uint32_t> ids, const std::vector<std::string_view>& spellings,
               bool negate) {
  if (ids.empty() && spellings.empty() && !negate) return nothing();
  std::ranges::sort(ids);
  NodeContent content{.kind = kTokens, .index = negate, .data = std::move(ids)};
  for (std::string_view spelling : spellings) content.children.push_back(literal(spelling));
  return intern(std::move(content));
}

NodeRef members(Nodes elements, std::string_view modes, NodeRef separator, uint32_t ordered,
                uint32_t at_least, uint32_t at_most) {
  if (modes.size() != elements.size() || ordered > elements.size())
    throw GrammarError(
        "members needs one mode for each element, and cannot order more than it has");
  if (separator->open || separator->kind == kNothing)
    throw GrammarError("the separator of members must be closed and match some text");
  NodeContent content{.kind = kMembers, .at_most = at_most};
  content.children.reserve(elements.size() + 1);
  uint32_t required = 0;
  bool has_counted = false;
  for (size_t i = 0; i < elements.size(); ++i) {
    const auto mode = static_cast<Mode>(modes[i] & ~kPlacement);
    if (elements[i]->nullable || mode > Mode::kCounted)
      throw GrammarError("a member is nullable, or has an unknown mode");
    if (i < ordered && (mode >= Mode::kRepeated || modes[i] & kPlacement))
      throw GrammarError("an ordered member can neither be repeated nor stand anywhere");
    if (modes[i] & kEarly && mode != Mode::kRequired)
      throw GrammarError("an early member must be required");
    if (elements[i]->kind == kNothing) {
      if (mode == Mode::kRequired) return nothing();
      continue;
    }
    required += mode == Mode::kRequired;
    has_counted |= mode == Mode::kCounted;
    content.index += i < ordered;
    content.children.push_back(std::move(elements[i]));
    content.text.push_back(modes[i]);
  }
  const uint32_t needed = std::max(required, at_least);
  if ((needed > content.children.size() && !has_counted) || needed > at_most) return nothing();
  if (content.children.empty() || at_most == 0) return empty();
  content.at_least = at_least > required ? at_least : 0;
  content.nullable = needed == 0;
  content.children.push_back(std::move(separator));
  return intern(std::move(content));
}

NodeRef with_children(const Node* node, Nodes children) {
  switch (node->kind) {
    case kSequence:
      return sequence(std::move(children));
    case kChoice:
      return choice(std::move(children));
    case kRepeat:
      return repeat(children[0], node->at_least, node->at_most);
    case kCall:
      return call(children[0]);
    case kTokenLimited:
      return token_limited(children[0], node->at_most, children.size() > 1 ? children[1] : nullptr);
    case kDistinct:
      return distinct(children[0], ValueSyntax::of(node));
    case kScope:
      return distinct_scope(children[0], node->at_least, node->words());
    case kMembers: {
      NodeRef separator = std::move(children.back());
      children.pop_back();
      return members(std::move(children), node->text, separator, node->index, node->at_least,
                     node->at_most);
    }
    default:
      throw std::logic_error("no other kind of node has open children");
  }
}

}  // namespace gramask
