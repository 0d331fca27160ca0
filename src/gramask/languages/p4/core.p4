// The names that p4c's core.p4 declares. Types that decide no name are all `int`.
#define _CORE_P4_
error { NoError, PacketTooShort, NoMatch, StackOutOfBounds, HeaderTooShort, ParserTimeout,
    ParserInvalidArgument }
match_kind { exact, ternary, lpm }
extern packet_in {
    void extract<T>(T hdr, T variableSizeHeader, int variableFieldSizeInBits);
    T lookahead<T>();
    void advance(int sizeInBits);
    int length();
}
extern packet_out { void emit<T>(T hdr); }
extern void verify(int check, int toSignal);
extern int static_assert(int check, int message);
action NoAction() {}
