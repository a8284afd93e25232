"""The schema of Eidos's text configurations, for protobuf's parser."""

from functools import cache
from typing import Any

from basilar.checks.extras import require

PACKAGE = "eidos.audition"

# A prefix, and the values from 0 up.
_ENUMS = {
    "AuditoryModelType": (
        "MODEL_",
        "UNKNOWN MOCK_BASILAR_MEMBRANE CARFAC BAUMGARTE ZILANY_IHC_2014 GAMMATONE_SLANEY "
        "MEDDIS_SYNAPSE_1986 BRUCE_SYNAPSE_2018 BRUCE_SPIKES_2018 JACKSON_SPIKES "
        "ZHANG_SPIKES_2001 SUMNER_SYNAPSE_2002",
    ),
    "AuditoryStageType": ("STAGE_", "UNKNOWN BASILAR_MEMBRANE HAIR_CELLS AUDITORY_NERVE_SYNAPSE"),
    "WindowFunction": ("WINDOW_FUNCTION_", "NONE HANN HAMMING"),
    "FilterType": ("GAMMATONE_FILTERBANK_", "SLANEY COOKE_AND_MA"),
    "CalciumMode": ("SUMNER2002_CA_COND_MODE_", "ORIGINAL REVISED"),
    "ReplenishMode": ("SUMNER2002_CLEFT_REPLENISH_MODE_", "ORIGINAL UNITY"),
}

# The fields from 1 up, as name:type. The type is double if none is given, and * means repeated.
_MESSAGES = {
    "AuditoryFeatureExtractorConfig": "config:StimulusConfig pipeline:AuditoryPipelineConfig",
    "AuditoryPipelineConfig": "*models:AuditoryModelConfig",
    "AuditoryModelConfig": "model_type:AuditoryModelType stage_type:AuditoryStageType config:Any",
    "StimulusConfig": """
        sample_rate:int32 audio_scaling_gain:float downsample_step:int32
        store_intermediate_outputs:bool num_channels:int32 lowest_cf_hz:float highest_cf_hz:float
        output_resample_up_factor:int32 output_resample_down_factor:int32
        apply_window_to_outputs:bool window_duration_sec:float frame_shift_sec:float
        window_function:WindowFunction""",
    "GammatoneFilterbankConfig": "filter_type:FilterType",
    "Zhang2001SpikeGeneratorConfig": "num_fibers:int32",
    "Sumner2002HairCellSynapseConfig": """
        ca_cond_mode:CalciumMode cleft_replenish_mode:ReplenishMode output_spikes:bool g_ca_max
        perm_ca_0 max_free_pool_m:int32""",
    "CarfacConfig": """
        car:CarParams ihc:IhcParams agc:AgcParams output_types:OutputTypes agc_open_loop:bool""",
    "CarParams": """
        velocity_scale v_offset min_zeta max_zeta first_pole_theta zero_ratio
        high_f_damping_compression erb_per_step min_pole_hz erb_break_freq erb_q""",
    "IhcParams": """
        just_half_wave_rectify:bool one_capacitor:bool tau_lpf tau1_out tau1_in tau2_out tau2_in
        ac_corner_hz""",
    "AgcParams": """
        num_stages:int32 agc_stage_gain agc_mix_coeff *time_constants *decimation:int32
        *agc1_scales *agc2_scales""",
    "OutputTypes": "store_nap:bool store_bm:bool store_ohc:bool store_agc:bool",
}


def message(name: str, **fields: Any) -> Any:
    descriptor = _pool().FindMessageTypeByName(f"{PACKAGE}.{name}")
    return _protobuf("message_factory").GetMessageClass(descriptor)(**fields)


def parse(name: str, text: str, origin: object) -> Any:
    text_format = _protobuf("text_format")
    try:
        return text_format.Parse(text, message(name), descriptor_pool=_pool())
    except (text_format.ParseError, ValueError, RecursionError) as error:
        raise ValueError(f"{origin}: {error}") from None


def enum_names(enum: str) -> list[str]:
    """Without their prefix."""
    return _ENUMS[enum][1].split()


def enum_name(holder: Any, field: str) -> str:
    """The value of a field, without its prefix. Text may give any number in its place."""
    names = enum_names(holder.DESCRIPTOR.fields_by_name[field].enum_type.name)
    number: int = getattr(holder, field)
    if not 0 <= number < len(names):
        raise ValueError(f"{field} cannot be {number}")
    return names[number]


def _protobuf(module: str) -> Any:
    return require(f"google.protobuf.{module}", "eidos")


@cache
def _pool() -> Any:
    descriptors, any_file = _protobuf("descriptor_pb2"), _protobuf("any_pb2").DESCRIPTOR
    file = descriptors.FileDescriptorProto(
        name="eidos.proto", package=PACKAGE, syntax="proto3", dependency=[any_file.name]
    )
    for name, (prefix, values) in _ENUMS.items():
        numbered = [{"name": prefix + value, "number": i} for i, value in enumerate(values.split())]
        file.enum_type.add(name=name, value=numbered)
    for name, fields in _MESSAGES.items():
        described = [_field(spelling, i) for i, spelling in enumerate(fields.split(), 1)]
        file.message_type.add(name=name, field=described)
    pool = _protobuf("descriptor_pool").DescriptorPool()
    pool.AddSerializedFile(any_file.serialized_pb)
    pool.Add(file)
    return pool


def _field(spelling: str, number: int) -> dict[str, Any]:
    name, _, kind = spelling.lstrip("*").partition(":")
    label = "LABEL_REPEATED" if spelling.startswith("*") else "LABEL_OPTIONAL"
    field = {"name": name, "number": number, "label": label}
    if kind in _ENUMS:
        return field | {"type": "TYPE_ENUM", "type_name": f".{PACKAGE}.{kind}"}
    if kind in _MESSAGES or kind == "Any":
        package = "google.protobuf" if kind == "Any" else PACKAGE
        return field | {"type": "TYPE_MESSAGE", "type_name": f".{package}.{kind}"}
    return field | {"type": f"TYPE_{(kind or 'double').upper()}"}
