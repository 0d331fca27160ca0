#include "scopes/environments.h"

namespace gramask {
namespace {

constexpr uint64_t kWorkOfACall = 500;
constexpr size_t kBytesOfAValue = 1024;  // an estimate: the host does not say

// A longer chain is evaluated, so that a loop of updates that changes nothing is detected.
constexpr uint32_t kMaxPending = 8;

}  // namespace

Environments::Environments(ParserTables& tables, uint32_t epoch)
    : tables_(tables),
      epoch_(epoch),
      initial_(tables.arena.next_table<Initial>()),
      pending_(tables.arena),
      evaluated_(tables.arena),
      answers_(tables.arena),
      texts_(tables.arena),
      checked_(tables.arena) {}

Environments::~Environments() {
  for (Foreign value : values_) host->release(value);
}

const Environment* Environments::after(const Environment* before, const Node* update,
                                       std::string_view text) {
  if (before->evaluated || before->depth >= kMaxPending) before = evaluate(before);
  tables_.work.spend(4 + text.size() / 16);
  const uint64_t hash = mix(mix(hash_values(std::span(text)), before), update);
  const auto equal = [&](const Environment& other) {
    return other.before == before && other.action == update && std::ranges::equal(other.text, text);
  };
  const Environment* pending = pending_.intern(hash, equal, [&] {
    return Environment{.before = before,
                       .action = update,
                       .text = tables_.arena.copy<char>(text),
                       .depth = before->depth + 1};
  });
  const Environment* evaluated = pending->evaluated;
  return evaluated ? evaluated : pending;
}

const Environment* Environments::evaluate(const Environment* environment) {
  if (environment->evaluated) return environment->evaluated;
  const Environment* before = evaluate(environment->before);
  tables_.work.spend_on_host(kWorkOfACall);
  const auto [value, raw_hash] = host->update(call_of(environment->action), before->value,
                                              {environment->text.data(), environment->text.size()});
  if (!value) return environment->evaluated = &initial_;
  values_.push_back(value);
  const uint64_t hash = mix(0, raw_hash);
  const Environment* known = evaluated_.find(hash, [&, made = value](const Environment& other) {
    return other.value == made || host->equal(other.value, made);
  });
  if (known) {
    host->release(value);
    values_.pop_back();
  } else {
    tables_.arena.charge(kBytesOfAValue);
    Environment* made = tables_.arena.make(Environment{value});
    made->evaluated = made;
    // The host is not called under a lock, so a race may keep two that are equal.
    known = evaluated_.adopt(hash, made, [](const Environment&) { return false; });
  }
  return environment->evaluated = known;
}

const Item* Environments::answer(const Node* slot, const Environment* environment) {
  environment = evaluate(environment);
  return answers_.get(slot, environment, [&] {
    tables_.work.spend_on_host(kWorkOfACall);
    return adopt(slot, host->slot(call_of(slot), environment->value));
  });
}

std::string_view Environments::text(const Node* slot, const Environment* environment) {
  environment = evaluate(environment);
  const List<char> known = texts_.get(slot, environment, [&] {
    tables_.work.spend_on_host(kWorkOfACall);
    return tables_.arena.copy<char>(host->slot(call_of(slot), environment->value)->text);
  });
  return {known.data(), known.size()};
}

const Item* Environments::adopt(const Node* slot, NodeRef answer) {
  if (answer->kind == NodeKind::kNothing) return nullptr;
  if (answer->open || answer->names_tokens)
    throw GrammarError("a slot's grammar must be closed, and cannot hold a token set");
  if (held_.try_emplace(answer, answer).second)
    tables_.arena.charge(64 + uncounted_bytes(answer, epoch_));
  const Item* start = tables_.items.at(answer, tables_.items.done());
  checked_.get(slot->child(), start, [&] { return check_likeness(slot, start), true; });
  return start;
}

// Slots are skipped by how their `like` begins, so an answer that begins otherwise would be allowed
// by one mask and not by the next.
void Environments::check_likeness(const Node* slot, const Item* start) {
  const Closure& given = tables_.items.closure(start);
  const State* like = tables_.start(slot->child());
  if (given.nullable && !like->nullable)
    throw GrammarError("a slot's grammar matches the empty text, but its `like` does not");
  for (int byte = given.first.next(0); byte < 256; byte = given.first.next(byte + 1)) {
    if (like->first.has(byte)) continue;
    if (tables_.parser.after_byte(tables_.parser.start(start), byte) == tables_.parser.dead())
      continue;
    const bool is_visible = byte >= ' ' && byte < 0x7F;
    throw GrammarError(
        "a slot's grammar can begin with " +
        (is_visible ? std::string{'\'', char(byte), '\''} : "the byte " + std::to_string(byte)) +
        ", but its `like` cannot");
  }
}

}  // namespace gramask
