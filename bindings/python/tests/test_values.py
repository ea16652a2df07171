"""Values cross between Python and JSON unchanged, or are refused with their place."""

import copy
import dataclasses
import datetime
import enum
import gc
import http
import json
import pickle
import random
import uuid
from pathlib import PurePosixPath
from types import MappingProxyType

import mcpdual
import pydantic
import pytest
from mcpdual import CallToolResult
from support import FIXTURE, fails

LOOP = []
LOOP.append(LOOP)


@pytest.fixture(scope="module")
def client():
    with mcpdual.Client([FIXTURE, "modern"]) as connected:
        yield connected


def there_and_back(client, value):
    return client.call_tool("typed", {"array": [value]}).structured_content["array"][0]


def any_value(chance, depth):
    def text():
        return "".join(chance.choices('a"\\\n\0\x7fé\u2028😀', k=chance.randrange(6)))

    makers = [
        text,
        lambda: chance.choice([None, True, False]),
        lambda: chance.choice([1, -1]) * 2 ** chance.randrange(130) + chance.randrange(-1, 2),
        lambda: chance.random() * 10.0 ** chance.randrange(-300, 300),
        lambda: [any_value(chance, depth - 1) for _ in range(chance.randrange(4))],
        lambda: {text(): any_value(chance, depth - 1) for _ in range(chance.randrange(4))},
    ]
    return chance.choice(makers if depth else makers[:4])()


def test_any_json_value_comes_back_as_it_went(client):
    chance = random.Random(1)
    for _ in range(300):
        value = any_value(chance, 4)
        assert repr(there_and_back(client, value)) == repr(value)


def test_values_that_stand_for_json_are_converted(client):
    value = (MappingProxyType({1: PurePosixPath("/a")}), mcpdual.TextContent(text="b"))
    assert there_and_back(client, value) == [{"1": "/a"}, {"type": "text", "text": "b"}]


class Unit(enum.Enum):
    METRE = "m"
    PAIR = (1, 2)
    EPOCH = datetime.date(1970, 1, 1)
    NOTHING = None


@dataclasses.dataclass(slots=True)
class Box:
    array: object


class Booking(pydantic.BaseModel):
    starts_at: datetime.date = pydantic.Field(alias="startsAt")
    extra: object = None


BOXED_LOOP = Box(None)
BOXED_LOOP.array = BOXED_LOOP


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        (list(Unit), ["m", [1, 2], "1970-01-01", None]),
        (http.HTTPStatus.OK, 200),
        (datetime.datetime(2026, 7, 28, 1, 2, 3, tzinfo=datetime.timezone.utc), "2026-07-28T01:02:03+00:00"),
        (datetime.time(1, 2), "01:02:00"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Box([Box(Unit.METRE)]), {"array": [{"array": "m"}]}),
        (Booking(startsAt="2026-07-28", extra=Unit.METRE), {"startsAt": "2026-07-28", "extra": "m"}),
        (pydantic.RootModel[list[int]]([1]), [1]),
    ],
    ids=["enum", "int enum", "datetime", "time", "uuid", "dataclass", "pydantic", "pydantic root"],
)
def test_common_types_are_sent_as_their_json(client, value, sent):
    assert there_and_back(client, value) == sent


def test_the_arguments_themselves_can_be_a_dataclass(client):
    assert client.call_tool("typed", Box([1])).structured_content["array"] == [1]

    request = dataclasses.make_dataclass("Request", ["name"])("ask")
    answers = client.request("tools/call", request, manual_input=True).answer({"answer": {"action": "decline"}})
    assert client.request("tools/call", request, resume=answers)["structuredContent"] == {"action": "decline"}


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ({"a": b"secret"}, r"array\[0\]\.a is of type bytes"),
        (float("nan"), "NaN"),
        ("secret\ud83d", "lone surrogate"),
        ({("secret",): 1}, "key of type tuple"),
        (LOOP, "contains itself"),
        (BOXED_LOOP, "contains itself"),
        (Box({"secret"}), r"array\[0\]\.array is of type set"),
        (Box, "is of type type"),
        (Booking(startsAt="2026-07-28", extra=object()), "pydantic cannot write the Booking"),
    ],
    ids=["bytes", "nan", "surrogate", "key", "cycle", "dataclass cycle", "in a dataclass", "class", "pydantic"],
)
def test_what_json_cannot_hold_is_refused_without_being_quoted(client, value, problem):
    with fails("config", problem) as raised:
        there_and_back(client, value)
    assert "secret" not in str(raised.value)


def nested(levels, wrap=lambda inner: [inner]):
    value = 1
    for _ in range(levels):
        value = wrap(value)
    return value


@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: MappingProxyType({"a": inner})])
def test_arguments_nest_as_deep_as_the_limit_and_no_deeper(client, wrap):
    # The parameters, the arguments and their array are three levels.
    assert json.dumps(there_and_back(client, nested(253, wrap))) == json.dumps(nested(253, wrap), default=dict)
    for levels in 254, 5000:
        with fails("limit", "256 levels") as raised:
            there_and_back(client, nested(levels, wrap))
        assert not raised.value.outcome_unknown
    with fails("protocol", "-32601"):
        client.request("fixture/unknown", {"a": nested(255, wrap)})
    with fails("limit", "256 levels"):
        client.request("fixture/unknown", {"a": nested(256, wrap)})


def test_a_result_nests_as_deep_as_the_limit_and_no_deeper(client):
    def returning(levels):
        return client.call_tool("raw", {"json": f'{{"structuredContent":{"[" * (levels - 1)}1{"]" * (levels - 1)}}}'})

    for levels in 257, 200_000:
        with fails("limit", "256 levels") as raised:
            returning(levels)
        assert raised.value.outcome_unknown
    deepest = returning(256)
    assert copy.deepcopy(deepest.structured_content) == nested(255)
    assert pickle.loads(pickle.dumps(deepest)).to_dict() == json.loads(json.dumps(deepest.to_dict()))


def test_each_kind_of_block_has_its_type(client):
    image, audio, link, embedded, unknown = blocks = client.call_tool("media").content
    kinds = ["ImageContent", "AudioContent", "ResourceLink", "EmbeddedResource", "UnknownContent"]
    assert [type(block).__name__ for block in blocks] == kinds
    assert image.to_bytes() and audio.mime_type.startswith("audio/") and link.uri and embedded.resource.uri
    assert unknown.type == unknown.to_dict()["type"] == "scent"


def test_fields_of_the_wrong_type_are_absent_and_unknown_ones_are_kept(client):
    sent = {"content": [7, {"type": "text", "text": 1, "annotations": []}], "isError": "no", "later": {"a": 1}}
    result = client.call_tool("raw", {"json": json.dumps(sent)})
    [block] = result.content
    assert (block.text, block.annotations, result.is_error, result.structured_content) == ("", None, False, None)
    assert result.to_dict() == sent | {"resultType": "complete"}


def test_one_item_that_python_cannot_hold_does_not_hide_the_rest():
    long = "9" * 5000
    listed = mcpdual.ListToolsResult.from_json(f'{{"tools":[{{"name":"a","inputSchema":{long}}},{{"name":"b"}}]}}')
    assert [tool.name for tool in listed.tools] == ["a", "b"]
    with fails("limit", "to_json"):
        listed.tools[0].to_dict()
    assert long in listed.to_json() and "name='a'" in repr(listed)


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_a_huge_text_is_read_like_any_other(ensure_ascii):
    text = "a\n" * 2_000_000 + 'é"\\' * 500_000 + "😀\0" * 200_000
    sent = {"content": [{"type": "text", "text": text, "own": None}, {"type": "text", "text": "b"}], "isError": False}
    result = CallToolResult.from_json(json.dumps(sent, ensure_ascii=ensure_ascii))
    assert [block.text == expected for block, expected in zip(result.content, [text, "b"], strict=True)] == [True, True]
    assert (result.to_dict() == sent) is True


def test_bad_base64_is_a_protocol_error():
    with fails("protocol", "base64"):
        mcpdual.ImageContent(data="not base64!").to_bytes()


def test_results_print_compare_copy_and_pickle(client):
    result = client.call_tool("echo", {"text": "hi"})
    assert "content=[TextContent(text='hi')], is_error=False)" in repr(result)
    assert len(repr(client.call_tool("big", {"bytes": 1_000_000}))) < 3000
    for model in result, result.content[0]:
        assert model == pickle.loads(pickle.dumps(model)) == copy.deepcopy(model) == model.from_dict(model.to_dict())
    assert result != client.call_tool("echo", {"text": "ho"})
    result.content[0].to_dict()["text"] = "changed"
    assert result.text == "hi"
    with pytest.raises(AttributeError):
        result.is_error = True
    with pytest.raises(TypeError, match="isError"):
        CallToolResult(isError=True)


@pytest.mark.parametrize("is_enabled", [True, False])
def test_reading_a_large_result_leaves_the_collector_as_it_was(is_enabled):
    rows = [{"id": [n]} for n in range(5000)]
    (gc.enable if is_enabled else gc.disable)()
    try:
        assert CallToolResult(structured_content=rows).structured_content == rows
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
