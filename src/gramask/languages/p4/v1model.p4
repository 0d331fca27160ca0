// The names that p4c's v1model.p4 declares. Types that decide no name are all `int`.
#define _V1_MODEL_P4_
#include <core.p4>
#ifndef V1MODEL_VERSION
#define V1MODEL_VERSION 20180101
#endif
#define V1MODEL_METER_COLOR_GREEN 0
#define V1MODEL_METER_COLOR_YELLOW 1
#define V1MODEL_METER_COLOR_RED 2
const int __v1model_version = V1MODEL_VERSION;
match_kind { range, optional, selector }
struct standard_metadata_t {
    int ingress_port; int egress_spec; int egress_port; int instance_type; int packet_length;
    int enq_timestamp; int enq_qdepth; int deq_timedelta; int deq_qdepth;
    int ingress_global_timestamp; int egress_global_timestamp; int mcast_grp; int egress_rid;
    int checksum_error; int parser_error; int priority;
}
enum CounterType { packets, bytes, packets_and_bytes }
enum MeterType { packets, bytes }
enum CloneType { I2E, E2E }
enum HashAlgorithm { crc32, crc32_custom, crc16, crc16_custom, random, identity, csum16, xor16 }
#if V1MODEL_VERSION >= 20200408
typedef int PortId_t;
extern counter<I> { counter(int size, int type); void count(int index); }
extern meter<I> { meter(int size, int type); void execute_meter<T>(int index, T result); }
extern register<T, I> { register(int size); void read(T result, int index); void write(int index, T value); }
#else
extern counter { counter(int size, int type); void count(int index); }
extern meter { meter(int size, int type); void execute_meter<T>(int index, T result); }
extern register<T> { register(int size); void read(T result, int index); void write(int index, T value); }
#endif
extern direct_counter { direct_counter(int type); void count(); }
extern direct_meter<T> { direct_meter(int type); void read(T result); }
extern action_profile { action_profile(int size); }
extern action_selector { action_selector(int algorithm, int size, int outputWidth); }
extern Checksum16 { Checksum16(); int get<D>(D data); }
extern void random<T>(T result, T lo, T hi);
extern void digest<T>(int receiver, T data);
extern void mark_to_drop(int standard_metadata);
extern void hash<T>(T result, int algo, T base, T data, T max);
extern void verify_checksum<T>(int condition, T data, T checksum, int algo);
extern void update_checksum<T>(int condition, T data, T checksum, int algo);
extern void verify_checksum_with_payload<T>(int condition, T data, T checksum, int algo);
extern void update_checksum_with_payload<T>(int condition, T data, T checksum, int algo);
extern void clone(int type, int session);
extern void clone3<T>(int type, int session, T data);
extern void clone_preserving_field_list(int type, int session, int index);
extern void resubmit<T>(T data);
extern void resubmit_preserving_field_list(int index);
extern void recirculate<T>(T data);
extern void recirculate_preserving_field_list(int index);
extern void truncate(int length);
extern void log_msg<T>(int msg, T data);
extern void assert(int check);
extern void assume(int check);
parser Parser<H, M>(int b, H parsedHdr, M meta, int standard_metadata);
control VerifyChecksum<H, M>(H hdr, M meta);
control ComputeChecksum<H, M>(H hdr, M meta);
control Ingress<H, M>(H hdr, M meta, int standard_metadata);
control Egress<H, M>(H hdr, M meta, int standard_metadata);
control Deparser<H>(int b, H hdr);
package V1Switch<H, M>(int p, int vr, int ig, int eg, int ck, int dep);
