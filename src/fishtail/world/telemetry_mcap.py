"""Telemetry as MCAP: Foxglove's Protobuf messages, and JSON for what Foxglove has no schema for."""

import math
from typing import Any, BinaryIO

import msgspec
import numpy as np
from foxglove_schemas_protobuf.FrameTransform_pb2 import FrameTransform
from foxglove_schemas_protobuf.LaserScan_pb2 import LaserScan
from foxglove_schemas_protobuf.LocationFix_pb2 import LocationFix
from foxglove_schemas_protobuf.PackedElementField_pb2 import PackedElementField
from foxglove_schemas_protobuf.PointCloud_pb2 import PointCloud
from foxglove_schemas_protobuf.PoseInFrame_pb2 import PoseInFrame
from foxglove_schemas_protobuf.SceneUpdate_pb2 import SceneUpdate
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema
from pyproj import Proj

from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.sensors.ranging import Lidar
from fishtail.world.telemetry_samples import SensorSuite, TelemetrySample
from fishtail.world.telemetry_table import column_names

_WORLD_FRAME, _BODY_FRAME = "map", "base_link"  # ROS's usual names
_NANOSECONDS = 10**9
_FLUSH_PERIOD = 1.0  # simulated s: the most that a kill loses
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
_BODY_COLOUR = {"r": 0.9, "g": 0.3, "b": 0.1, "a": 1.0}
_NUMBER = {"type": "number"}


class McapWriter:
    """`width` is that of the widest row. Without `finish`, the file has no index."""

    def __init__(self, file: BinaryIO, sensors: SensorSuite, width: int) -> None:
        self._writer, self._sensors, self._columns = Writer(file), sensors, column_names(width)
        self._writer.start()
        # The projection that GPX and GeoJSON levels are imported by.
        self._projection = Proj(proj="aeqd", lat_0=sensors.origin[0], lon_0=sensors.origin[1], ellps="WGS84")
        self._channels: dict[str, int] = {}
        self._shown_spec: VehicleSpec | None = None
        self._flushed = -math.inf
        vector = _object_schema(dict.fromkeys("xyz", _NUMBER))
        self._add_json_channel("/telemetry", "fishtail.Telemetry", dict.fromkeys(self._columns, _NUMBER))
        self._add_json_channel(
            "/imu", "fishtail.Imu", {"linear_acceleration": vector, "angular_velocity": vector}
        )

    def write(self, sample: TelemetrySample) -> None:
        time, lidar = round(sample.time * _NANOSECONDS), self._sensors.lidar
        stamp: Any = {"seconds": time // _NANOSECONDS, "nanos": time % _NANOSECONDS}
        pose = _pose(sample.position, sample.orientation)
        messages: dict[str, Any] = {
            "/tf": FrameTransform(
                timestamp=stamp,
                parent_frame_id=_WORLD_FRAME,
                child_frame_id=_BODY_FRAME,
                translation=pose["position"],
                rotation=pose["orientation"],
            ),
            "/pose": PoseInFrame(timestamp=stamp, frame_id=_WORLD_FRAME, pose=pose),
            "/gps": self._fix(stamp, sample),
            "/imu": {
                "linear_acceleration": _vector(sample.imu.acceleration),
                "angular_velocity": _vector(sample.imu.angular_velocity),
            },
            "/telemetry": dict(zip(self._columns, sample.row.tolist(), strict=False)),
        }
        if lidar:
            messages["/lidar"] = (_point_cloud if lidar.layers else _laser_scan)(stamp, lidar, sample.ranges)
        if sample.spec is not self._shown_spec:
            messages["/vehicle"], self._shown_spec = _chassis_box(stamp, sample.spec), sample.spec
        for topic, message in messages.items():
            self._add_message(topic, time, message)
        if sample.time >= self._flushed + _FLUSH_PERIOD:
            self._writer.flush()
            self._flushed = sample.time

    def finish(self) -> None:
        self._writer.finish()

    def _fix(self, stamp: Any, sample: TelemetrySample) -> LocationFix:
        (east, north, up), deviation = sample.gps.position.tolist(), self._sensors.gps.noise
        longitude, latitude = self._projection(east, north, inverse=True)
        return LocationFix(
            timestamp=stamp,
            frame_id=_BODY_FRAME,
            latitude=latitude,
            longitude=longitude,
            altitude=up,
            velocity=_vector(sample.gps.velocity),
            position_covariance=(np.eye(3) * deviation**2).reshape(-1).tolist(),
            position_covariance_type=LocationFix.DIAGONAL_KNOWN,
        )

    def _add_json_channel(self, topic: str, name: str, properties: dict[str, Any]) -> None:
        schema = self._writer.register_schema(
            name, "jsonschema", msgspec.json.encode(_object_schema(properties))
        )
        self._channels[topic] = self._writer.register_channel(topic, "json", schema)

    def _add_message(self, topic: str, time: int, message: Any) -> None:
        if topic not in self._channels:
            schema = register_schema(self._writer, type(message))
            self._channels[topic] = self._writer.register_channel(topic, "protobuf", schema)
        data = msgspec.json.encode(message) if isinstance(message, dict) else message.SerializeToString()
        self._writer.add_message(self._channels[topic], time, data, time)


def _object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _vector(values: Any) -> Any:
    return dict(zip("xyzw", map(float, values), strict=False))


def _pose(position: Any, orientation: Any = _UNTURNED) -> Any:
    return {"position": _vector(position), "orientation": _vector(orientation)}


def _chassis_box(stamp: Any, spec: VehicleSpec) -> SceneUpdate:
    box = {"pose": _pose((0, 0, 0)), "size": _vector((spec.length, spec.width, spec.height))}
    entity: Any = {"timestamp": stamp, "frame_id": _BODY_FRAME, "id": "chassis", "frame_locked": True}
    return SceneUpdate(entities=[entity | {"cubes": [box | {"color": _BODY_COLOUR}]}])


def _laser_scan(stamp: Any, lidar: Lidar, ranges: Any) -> LaserScan:
    """A miss is infinite, as in ROS, so that no wall is drawn at the lidar's reach."""
    first, last = lidar.angles[[0, -1]].tolist()
    return LaserScan(
        timestamp=stamp,
        frame_id=_BODY_FRAME,
        pose=_pose(lidar.at),
        start_angle=first,
        end_angle=last,
        ranges=np.where(ranges < np.float32(lidar.max_distance), ranges, np.inf).tolist(),
    )


def _point_cloud(stamp: Any, lidar: Lidar, ranges: Any) -> PointCloud:
    points = (lidar.directions * ranges[..., None])[ranges < np.float32(lidar.max_distance)]
    return PointCloud(
        timestamp=stamp,
        frame_id=_BODY_FRAME,
        pose=_pose(lidar.at),
        point_stride=12,
        fields=[
            PackedElementField(name=name, offset=4 * axis, type=PackedElementField.FLOAT32)
            for axis, name in enumerate("xyz")
        ],
        data=points.astype("<f4").tobytes(),
    )
